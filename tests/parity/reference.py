"""Run under fairseq: save checkpoints with fairseq itself, and what fairseq makes of some sound.

    python reference.py OUT [--size tiny|full] [--checkpoints FOLDER]

Without `--checkpoints` (a folder with vq-wav2vec_kmeans.pt, bert_kmeans.pt and dict.txt), the
weights are random.
"""

import argparse
import os
from pathlib import Path

os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"  # fairseq predates torch's safe default

import fairseq
import numpy as np
import torch
from fairseq import checkpoint_utils, options, tasks
from fairseq.logging.meters import AverageMeter
from fairseq.models.roberta import RobertaModel
from fairseq.models.wav2vec import Wav2VecModel

QUANTISER, BERT = "vq-wav2vec_kmeans.pt", "bert_kmeans.pt"
SIZES = {
    "tiny": {
        "channels": 16,
        "codes": 24,
        "layers": 3,
        "width": 8,
        "heads": 2,
        "lengths": [465, 9000],
    },
    "full": {
        "channels": 512,
        "codes": 320,
        "layers": 12,
        "width": 768,
        "heads": 12,
        "lengths": [465, 16_000, 70_001, 465 + 160 * 2045],
    },
}


def sound(length):
    """A gliding tone in noise, in 16-bit samples."""
    time = np.arange(length) / 16_000
    tone = np.sin(2 * np.pi * (200 * time + 90 * np.sin(5 * time))) * np.sin(9 * time)
    return (8000 * tone + np.random.RandomState(length).normal(0, 1500, length)).astype(np.int16)


def save_random(path, command):
    arguments = options.parse_args_and_arch(options.get_training_parser(), command.split())
    config = fairseq.dataclass.utils.convert_namespace_to_omegaconf(arguments)
    model = tasks.setup_task(config.task).build_model(config.model)
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            # Fresh norms and biases are all 1 or 0, which would hide a mix-up among them.
            if parameter.ndim == 1:
                parameter.add_(0.1 * torch.randn_like(parameter))
            elif name == "vector_quantizer.embedding":
                parameter.normal_()
            elif "sentence_encoder" in name:
                parameter.normal_(std=parameter.shape[1] ** -0.5)
    state = {
        "args": arguments,
        "model": model.state_dict(),
        "optimizer_history": [{"criterion_name": "", "optimizer_name": "", "num_updates": 0}],
        "extra_state": {"train_iterator": {"epoch": 1}, "train_meters": {"loss": AverageMeter()}},
    }
    state["optimizer_history"][0]["lr_scheduler_state"] = {"best": None}
    checkpoint_utils.torch_persistent_save(state, str(path))


def make_quantiser(folder, size):
    shapes = [(10, 5), (8, 4), (4, 2), (4, 2), (4, 2), (1, 1), (1, 1), (1, 1)]
    layers = str([(size["channels"], *shape) for shape in shapes]).replace(" ", "")
    save_random(
        folder / QUANTISER,
        f"data --task audio_pretraining --arch wav2vec --criterion wav2vec --activation gelu "
        f"--conv-feature-layers {layers} --conv-aggregator-layers [({size['channels']},2,1)] "
        f"--vq-type kmeans --vq-vars {size['codes']} --vq-groups 2 --combine-groups "
        f"--prediction-steps 1",
    )


def make_bert(folder, size, tokens):
    # Some tokens are left out, so that <unk> is met too.
    known = [token for at, token in enumerate(dict.fromkeys(tokens)) if at % 7 != 3]
    (folder / "dict.txt").write_text("".join(f"{token} 1\n" for token in known))
    os.chdir(folder)
    save_random(
        BERT,
        f". --task masked_lm --arch roberta_base --criterion masked_lm --max-positions 2048 "
        f"--tokens-per-sample 2048 --encoder-layers {size['layers']} "
        f"--encoder-embed-dim {size['width']} --encoder-ffn-embed-dim {4 * size['width']} "
        f"--encoder-attention-heads {size['heads']}",
    )


def load_quantiser(path):
    saved = torch.load(path, map_location="cpu")
    config = fairseq.models.wav2vec.Wav2VecConfig()
    for key in vars(config):
        if getattr(saved["args"], key, None) is not None:
            setattr(config, key, getattr(saved["args"], key))
    config.infonce = False
    model = Wav2VecModel.build_model(config, None)
    model.load_state_dict(saved["model"])
    return model.eval()


@torch.no_grad()
def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--size", choices=SIZES, default="full")
    parser.add_argument("--checkpoints", type=Path)
    arguments = parser.parse_args()
    out, size = arguments.out.resolve(), SIZES[arguments.size]
    folder = (arguments.checkpoints or out).resolve()
    out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    if not arguments.checkpoints:
        make_quantiser(folder, size)
    quantiser, expected, lines = load_quantiser(folder / QUANTISER), {}, []
    for number, length in enumerate(size["lengths"]):
        frames = quantiser.feature_extractor(torch.from_numpy(sound(length))[None] / 32768)
        vectors, codes = quantiser.vector_quantizer.forward_idx(frames)
        expected[f"sound_{number}"] = sound(length)
        expected[f"codes_{number}"], expected[f"vectors_{number}"] = codes[0], vectors[0].T
        lines.append(["-".join(map(str, code)) for code in codes[0].tolist()])
    if not arguments.checkpoints:
        make_bert(folder, size, [token for line in lines for token in line])
    bert = RobertaModel.from_pretrained(str(folder), BERT, str(folder), bpe=None).eval()
    for number, line in enumerate(lines):
        dictionary = bert.task.source_dictionary
        ids = dictionary.encode_line(" ".join(["<s>", *line]), add_if_not_exist=False)
        states = bert.extract_features(ids.long(), return_all_hiddens=True)
        expected[f"states_{number}"] = torch.stack(states, dim=2)[0]
    np.savez_compressed(out / "expected.npz", **{k: np.asarray(v) for k, v in expected.items()})


if __name__ == "__main__":
    main()
