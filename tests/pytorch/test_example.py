import runpy

import pytest

from support import EXAMPLES

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")


@torch.no_grad()
def test_rotating_keeps_a_model_and_lessens_its_quantisation_error():
    example = runpy.run_path(str(EXAMPLES / "quantise_distilgpt2.py"))
    torch.manual_seed(0)
    config = transformers.GPT2Config(vocab_size=50, n_positions=16, n_embd=192, n_layer=1, n_head=3)
    model, tokens = transformers.GPT2LMHeadModel(config).eval(), torch.randint(50, (2, 16))
    for norm in (model.transformer.h[0].ln_1, model.transformer.h[0].ln_2):
        norm.weight[5] = 30  # one huge activation, as trained models have
    exact = model(tokens).logits

    def error(make_rotation, bits):
        logits = example["quantised"](model, make_rotation, bits)(tokens).logits
        return (logits - exact).norm() / exact.norm()

    nothing, *rotations = example["ROTATIONS"].values()
    for rotation in rotations:
        assert error(rotation, 20) < 1e-4
        assert error(rotation, 4) < error(nothing, 4)
    assert 1 < example["perplexity"](model, tokens) < 100
