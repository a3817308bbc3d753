"""Running each real model once for each input. Tests put the same few texts through them thousands of times."""

from dataclasses import replace


class RememberedOutputs:
    """Gives an exported model's earlier output for the same tokens. Nothing is kept beyond the process.

    An exported model's output for one input does not depend on the others, as tests/core/models checks with this off.
    """

    def __init__(self, load):
        self._load = load
        self.is_on = True

    def load(self, *arguments, **options):
        """Stand in for `core.models.int8.load`."""
        network = self._load(*arguments, **options)
        return network and replace(network, run=self._remembering(network.run))

    def _remembering(self, run):
        outputs = {}

        def run_new(inputs):
            if not self.is_on:
                return run(inputs)
            keys = [(tuple(each.ids), tuple(each.type_ids), tuple(each.attention_mask)) for each in inputs]
            if new := {key: each for key, each in zip(keys, inputs, strict=True) if key not in outputs}:
                outputs.update(zip(new, run(list(new.values())), strict=True))
            return [outputs[key].copy() for key in keys]

        return run_new
