"""A small BERT with random weights, and its forward pass in plain NumPy to check compiled graphs against."""

import json
import math
import string

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer
from tokenizers.models import WordPiece
from tokenizers.pre_tokenizers import BertPreTokenizer

WIDTH, HEADS, LAYERS, POSITIONS = 32, 4, 2, 96
VOCABULARY = ["[UNK]", "[CLS]", "[SEP]", *string.ascii_lowercase]


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


class TinyBert:
    """Its words are single letters. With `labels` it is a cross-encoder."""

    def __init__(self, folder, labels=0, seed=0, dtype=np.float32):
        self.folder = folder
        self.weights = _random_weights(np.random.default_rng(seed), labels)
        config = {
            "model_type": "bert",
            "architectures": ["BertForSequenceClassification" if labels else "BertModel"],
            "num_hidden_layers": LAYERS,
            "num_attention_heads": HEADS,
            "max_position_embeddings": POSITIONS,
        }
        write_json(folder / "config.json", config)
        write_json(folder / "tokenizer.json", _tokenizer())
        save_file({name: value.astype(dtype) for name, value in self.weights.items()}, folder / "model.safetensors")

    def pool_by(self, settings):
        write_json(self.folder / "modules.json", [{"path": "1_Pooling", "type": "sentence_transformers.Pooling"}])
        write_json(self.folder / "1_Pooling/config.json", settings)

    def states(self, first, second=None):
        head = ["[CLS]", *first.split(), "[SEP]"]
        tail = [*second.split(), "[SEP]"] if second else []
        x = self.weights["embeddings.word_embeddings.weight"][[VOCABULARY.index(word) for word in head + tail]]
        x = x + self.weights["embeddings.token_type_embeddings.weight"][[0] * len(head) + [1] * len(tail)]
        x = self._norm("embeddings", x + self.weights["embeddings.position_embeddings.weight"][: len(x)])
        for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
            x = self._norm(f"{layer}.attention.output", x + self._attend(f"{layer}.attention", x))
            wide = self._dense(f"{layer}.intermediate.dense", x)
            wide = wide * (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
            x = self._norm(f"{layer}.output", x + self._dense(f"{layer}.output.dense", wide))
        return x

    def logits(self, query, text):
        return self._dense("classifier", np.tanh(self._dense("pooler.dense", self.states(query, text)[0])))

    def _attend(self, name, x):
        q, k, v = (
            self._dense(f"{name}.self.{part}", x).reshape(len(x), HEADS, -1) for part in ("query", "key", "value")
        )
        attention = np.exp(np.einsum("ihd,jhd->hij", q, k) / math.sqrt(WIDTH / HEADS))
        attention /= attention.sum(axis=-1, keepdims=True)
        return self._dense(f"{name}.output.dense", np.einsum("hij,jhd->ihd", attention, v).reshape(len(x), WIDTH))

    def _dense(self, name, x):
        return x @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def _norm(self, name, x):
        x = (x - x.mean(axis=-1, keepdims=True)) / x.std(axis=-1, keepdims=True)
        return x * self.weights[f"{name}.LayerNorm.weight"] + self.weights[f"{name}.LayerNorm.bias"]


def _random_weights(random, labels):
    tables = {"word": len(VOCABULARY), "token_type": 2, "position": POSITIONS}
    weights = {f"embeddings.{name}_embeddings.weight": random.normal(size=(n, WIDTH)) for name, n in tables.items()}
    dense = {"pooler.dense": (WIDTH, WIDTH), "classifier": (labels, WIDTH)} if labels else {}
    norms = ["embeddings"]
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        for part in ("self.query", "self.key", "self.value", "output.dense"):
            dense[f"{layer}.attention.{part}"] = (WIDTH, WIDTH)
        dense |= {f"{layer}.intermediate.dense": (4 * WIDTH, WIDTH), f"{layer}.output.dense": (WIDTH, 4 * WIDTH)}
        norms += [f"{layer}.attention.output", f"{layer}.output"]
    for name, (outputs, inputs) in dense.items():
        weights[f"{name}.weight"] = random.normal(0, inputs**-0.5, (outputs, inputs))
        weights[f"{name}.bias"] = random.normal(0, 0.2, outputs)
    for name in norms:
        weights[f"{name}.LayerNorm.weight"] = random.normal(1, 0.2, WIDTH)
        weights[f"{name}.LayerNorm.bias"] = random.normal(0, 0.2, WIDTH)
    return weights


def _tokenizer():
    tokenizer = Tokenizer(WordPiece({piece: number for number, piece in enumerate(VOCABULARY)}))
    tokenizer.pre_tokenizer = BertPreTokenizer()
    joiner = {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]}
    return json.loads(tokenizer.to_str()) | {"post_processor": joiner}
