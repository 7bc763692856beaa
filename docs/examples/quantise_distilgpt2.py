"""Shows what rotating does for distilgpt2 with weights and activations of 4 bits.

An orthogonal Q changes no product, since x W' = (x Q') (W Q')'. But it spreads the few huge
activations that would otherwise take up all of a quantiser's levels.

This needs the `torch` extra and `transformers`, which downloads the model. Give it a text file.
"""

import argparse
import copy
import functools
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.pytorch_utils import Conv1D

import assocmem.torch

WINDOW = 256

# Each takes a layer's input width, which here is 12 * 64 or 12 * 256, and returns a rotation.
ROTATIONS = {
    "nothing": lambda dim: torch.nn.Identity(),
    "`fwht(block=64)`": lambda dim: functools.partial(assocmem.torch.fwht, norm="ortho", block=64),
    "`fwht(factor=12)`": lambda dim: functools.partial(
        assocmem.torch.fwht, norm="ortho", factor=12
    ),
    "`Rotation`": assocmem.torch.Rotation,
}


def quantise(rows, bits):
    """Round each row to 2**bits even levels between its least and greatest entry."""
    low, high = rows.aminmax(dim=-1, keepdim=True)
    step = ((high - low) / (2**bits - 1)).clamp(min=torch.finfo(rows.dtype).tiny)
    return low + step * ((rows - low) / step).round()


class QuantisedLinear(torch.nn.Module):
    """Quantises the weights of each output once, and the activations of each token as they come."""

    def __init__(self, layer, make_rotation, bits):
        super().__init__()
        weight = layer.weight.detach().T  # GPT-2 keeps (inputs, outputs)
        self.rotate, self.bits, self.bias = make_rotation(weight.shape[1]), bits, layer.bias
        self.register_buffer("weight", quantise(self.rotate(weight), bits))

    def forward(self, x):
        x = quantise(self.rotate(x), self.bits)
        return torch.nn.functional.linear(x, self.weight, self.bias)


def quantised(model, make_rotation, bits):
    """Return a copy of the model with all linear layers of its blocks quantised."""
    model = copy.deepcopy(model)
    for name, layer in list(model.named_modules()):
        if isinstance(layer, Conv1D):
            model.set_submodule(name, QuantisedLinear(layer, make_rotation, bits))
    return model


@torch.inference_mode()
def perplexity(model, windows):
    losses = [model(window, labels=window).loss for window in windows.split(1)]
    return torch.stack(losses).mean().exp().item()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("--bits", type=int, nargs="+", default=[4])
    parser.add_argument("--windows", type=int, default=8, help=f"of {WINDOW} tokens, evenly spaced")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="any GPT-2 of width 768")
    options = parser.parse_args()

    text = " ".join(options.text.read_text("utf-8-sig").split())
    tokens = AutoTokenizer.from_pretrained(options.model)(text, verbose=False).input_ids
    if len(tokens) < WINDOW:
        parser.error(f"the text needs at least {WINDOW} tokens, and has {len(tokens)}")
    windows = torch.tensor(tokens).unfold(0, WINDOW, WINDOW)
    windows = windows[:: max(1, len(windows) // options.windows)][: options.windows]
    model = AutoModelForCausalLM.from_pretrained(options.model).eval()

    print(
        f"Perplexity on {windows.numel():,} tokens: {perplexity(model, windows):.1f} in float32\n"
    )
    print("| before quantising |", " | ".join(f"{bits} bits" for bits in options.bits), "|")
    print("|---|" + "--:|" * len(options.bits))
    for name, make_rotation in ROTATIONS.items():
        models = (quantised(model, make_rotation, bits) for bits in options.bits)
        print(f"| {name} |", " | ".join(f"{perplexity(m, windows):,.1f}" for m in models), "|")


if __name__ == "__main__":
    main()
