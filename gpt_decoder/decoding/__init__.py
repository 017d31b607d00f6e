"""From a model's scores to a chosen token. Nothing here touches a model: scores in, records out."""
