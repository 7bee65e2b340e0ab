"""Writes drain3.json: the cluster that Drain3 gives each line of the corpus, in the same order."""

import json
from pathlib import Path

from drain3 import TemplateMiner
from drain3.masking import MaskingInstruction
from drain3.template_miner_config import TemplateMinerConfig

HERE = Path(__file__).parent
# The kinds of value that are usually masked for it: MAC and IP addresses, hex and numbers.
MASKS = {
    "ID": r"(?:[0-9a-f]{2,}:){3,}[0-9a-f]{2,}",
    "IP": r"\d{1,3}(?:\.\d{1,3}){3}",
    "HEX": r"0x[0-9a-fA-F]+",
    "NUM": r"[-+]?\d+",
}


def clusters(errors: list[str], masks: dict[str, str]) -> list[int]:
    config = TemplateMinerConfig()
    config.masking_instructions = [
        MaskingInstruction(rf"(?<![A-Za-z0-9]){pattern}(?![A-Za-z0-9])", name)
        for name, pattern in masks.items()
    ]
    miner = TemplateMiner(config=config)
    return [miner.add_log_message(error)["cluster_id"] for error in errors]


def main() -> None:
    with (HERE / "corpus.jsonl").open(encoding="utf-8") as corpus:
        errors = [json.loads(line)["error"] for line in corpus]
    result = {"default": clusters(errors, {}), "masked": clusters(errors, MASKS)}
    (HERE / "drain3.json").write_text(json.dumps(result, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
