"""The language that the date model writes, and the tokenizer for what it reads and writes.

le 3 mars 2021      2021-03-03         the text leaves no doubt about which field is which
31 février 2021     2021-02-31         written down as it is; the calendar refuses it later
March 3rd, '21      '21-03-03          a two-digit year
04/05/2021          04/05/2021         three numbers, in the order of the text
210314              210314             the same, where the year may come first
10 mai 21           10/m05/21          the month is certain; day and year depend on the order
lundi 3 mars 2021   2021-03-03[MON]    the weekday that the text names
9 FEB 1721/22       1721=22-02-09      a year in the old style and the new
18 brumaire an VIII r08-02-18          the French Republican calendar
mars 1957           1957-03            and 1448 for a year, 187x for a decade, c19 for the 19th century
the 1800s           180s               a decade or a century
late 1870s          187x*              only a part of it
vers 1448           1448~              approximate; ? is uncertain, and % is both
1914-18             1914:18            a range
avant 1811          :1811              a range with an open start; or 1811: for an open end
pas avant 1850      1850:              a negated bound is written as the bound that it means
1832-1840, 1852     1832:1840,1852     a list
an IX               r09                a Republican year; r08-03 is one of its months
été 1914            1914-s2            a season; h1 is a half-year, and q3 a quarter
vers 950            0950~              a year before 1000
1923 [i.e. 1924]    1924               what the cataloguer corrected is left out, and so is a later printing
Jan 1916[17]        1916-01!17         two digits in brackets, which are a corrected year or a footnote
le 3 mars           [INCOMPLETE]       or [SEVERAL], or [NOT_A_DATE]
"""

import string

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, processors
from transformers import PreTrainedTokenizerFast

MAX_TEXT_LENGTH = 200
MAX_TRANSCRIPT_TOKENS = 52  # a list of five ranges, and [EOS]

WEEKDAYS = ("[MON]", "[TUE]", "[WED]", "[THU]", "[FRI]", "[SAT]", "[SUN]")
INCOMPLETE, SEVERAL, NOT_A_DATE = "[INCOMPLETE]", "[SEVERAL]", "[NOT_A_DATE]"
ALPHABET = " " + string.digits + string.ascii_lowercase + string.punctuation + "°€£±"


def build_tokenizer() -> PreTrainedTokenizerFast:
    """One token a character, after folding away case, accents and typographic variants."""
    markers = ["[PAD]", "[BOS]", "[EOS]", "[UNK]", *WEEKDAYS, INCOMPLETE, SEVERAL, NOT_A_DATE]
    vocabulary = {token: index for index, token in enumerate([*markers, *ALPHABET])}
    tokenizer = Tokenizer(models.BPE(vocabulary, merges=[], unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.Sequence(
        [
            normalizers.Replace(Regex("[‘’´`′ʼ]"), "'"),
            normalizers.NFKD(),
            normalizers.StripAccents(),
            normalizers.Lowercase(),
            normalizers.Replace("ß", "ss"),
            normalizers.Replace(Regex(r"\p{Cf}"), ""),  # invisible marks that come along with copy and paste
            normalizers.Replace(Regex(r"[\p{Pd}−]"), "-"),
            normalizers.Replace(Regex("[⁄∕]"), "/"),
            normalizers.Replace(Regex("[«»“”„]"), '"'),
            normalizers.Replace(Regex("[·•]"), "|"),
            normalizers.Replace(Regex(r"\s+"), " "),
            normalizers.Strip(),
        ]
    )
    tokenizer.post_processor = processors.TemplateProcessing(
        single="$A [EOS]", special_tokens=[("[EOS]", vocabulary["[EOS]"])]
    )
    tokenizer.decoder = decoders.Fuse()
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        pad_token="[PAD]",
        bos_token="[BOS]",
        eos_token="[EOS]",
        unk_token="[UNK]",
        extra_special_tokens=list(WEEKDAYS),  # so that skip_special_tokens leaves the bare date
        split_special_tokens=True,  # a user who types "[EOS]" has typed five characters
        model_input_names=["input_ids", "attention_mask"],
        model_max_length=MAX_TEXT_LENGTH + 1,
    )
