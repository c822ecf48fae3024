"""Writes one chat reply with a CTranslate2 model. Usage: model.py FOLDER SALT, with [[role, text], ...] as JSON on standard input."""

import hashlib
import json
import sys
from pathlib import Path

import ctranslate2
from tokenizers import Tokenizer

MOST_TOKENS = 96

folder = Path(sys.argv[1])
messages = json.load(sys.stdin)
prompt = "".join(f"<|im_start|>{role}\n{text}<|im_end|>\n" for role, text in messages) + "<|im_start|>assistant\n"
digest = hashlib.sha256((prompt + sys.argv[2]).encode()).hexdigest()
# A reply follows from its prompt and the salt, so it is kept, and judging the same runs again takes no model.
kept = folder / "replies" / digest
if not kept.exists():
    ctranslate2.set_random_seed(int(digest[:7], 16))
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    [result] = ctranslate2.Generator(str(folder), compute_type="int8_float32", intra_threads=1).generate_batch(
        [tokenizer.encode(prompt).tokens],
        max_length=MOST_TOKENS,
        include_prompt_in_result=False,
        sampling_temperature=0.3,
        sampling_topk=40,
    )
    kept.parent.mkdir(exist_ok=True)
    kept.write_text(tokenizer.decode(result.sequences_ids[0]), encoding="utf-8")
sys.stdout.buffer.write(kept.read_bytes())
