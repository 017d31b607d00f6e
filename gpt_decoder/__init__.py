"""A GPT decoder written from scratch, with its own cache and samplers, that is also a transformers model."""

from transformers import AutoConfig, AutoModel, AutoModelForCausalLM, AutoModelForSeq2SeqLM

from .causality import check_causality
from .dates.translator import DateTranslator
from .decoding.sampling import Sampling
from .documents.collection import Documents
from .engine.engine import Engine
from .generation import generate_tokens
from .model.cache import KVCache
from .model.causal_lm import GPTDecoderForCausalLM
from .model.config import GPTDecoderConfig
from .model.seq2seq import GPTDecoderForSeq2SeqLM
from .model.stack import GPTDecoderModel

__all__ = [
    "DateTranslator",
    "Documents",
    "Engine",
    "GPTDecoderConfig",
    "GPTDecoderForCausalLM",
    "GPTDecoderForSeq2SeqLM",
    "GPTDecoderModel",
    "KVCache",
    "Sampling",
    "check_causality",
    "generate_tokens",
]

AutoConfig.register(GPTDecoderConfig.model_type, GPTDecoderConfig)
AutoModel.register(GPTDecoderConfig, GPTDecoderModel)
AutoModelForCausalLM.register(GPTDecoderConfig, GPTDecoderForCausalLM)
AutoModelForSeq2SeqLM.register(GPTDecoderConfig, GPTDecoderForSeq2SeqLM)

# Every saved checkpoint takes the modelling code along, so that it loads where this package is not installed.
GPTDecoderConfig.register_for_auto_class()
GPTDecoderModel.register_for_auto_class("AutoModel")
GPTDecoderForCausalLM.register_for_auto_class("AutoModelForCausalLM")
GPTDecoderForSeq2SeqLM.register_for_auto_class("AutoModelForSeq2SeqLM")
