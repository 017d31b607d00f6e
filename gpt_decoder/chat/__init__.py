"""What the page, the comparison and the terminal share: the model catalogue, and the reply to a conversation."""
