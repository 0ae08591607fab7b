"""Random sequences of calls on a model, beside a twin that is never saved, copied or made to fail."""

import copy
import pickle
import tempfile
from pathlib import Path

import numpy as np
import pytest
from contracts import CONTRACTS
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

INCREMENTAL_MODELS = [name for name, contract in CONTRACTS.items() if hasattr(contract.model_class, "update")]


class InjectedError(Exception):
    pass


class RaiseAt:
    def __init__(self, event, error):
        def raise_error(model):
            raise error

        setattr(self, event, raise_error)


class ModelMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.directory = tempfile.TemporaryDirectory()
        self.path = Path(self.directory.name, "model")

    def teardown(self):
        self.directory.cleanup()

    def select_data(self, use_other):
        return self.contract.other_data if use_other else self.contract.data

    def call_both(self, method, data, **options):
        for model in (self.model, self.twin):
            getattr(model, method)(data, **options)
        self.last_data = data

    @initialize(name=st.sampled_from(INCREMENTAL_MODELS))
    def create_models(self, name):
        self.contract = CONTRACTS[name]
        self.model, self.twin = self.contract.create_model(), self.contract.create_model()
        self.call_both("fit", self.contract.data)

    @rule(method=st.sampled_from(["fit", "train", "update"]), use_other=st.booleans())
    def run_training(self, method, use_other):
        self.call_both(method, self.select_data(use_other))

    @rule(freeze_all=st.booleans(), inertia=st.sampled_from([0, 1]))
    def update_with_frozen_rows(self, freeze_all, inertia):
        keys = list(self.model.wv)[: None if freeze_all else 3]
        expected = self.model.wv[keys].tobytes()
        self.call_both("update", self.contract.other_data, freeze=freeze_all or keys, inertia=inertia)
        assert self.model.wv[keys].tobytes() == expected

    @precondition(lambda self: self.last_data is not None)
    @rule()
    def resume_finished_run(self):
        self.model.resume(self.last_data)
        self.twin.resume(self.last_data)

    @rule(use_other=st.booleans(), through_file=st.booleans())
    def interrupt_and_resume(self, use_other, through_file):
        self.last_data = self.select_data(use_other)
        with pytest.raises(KeyboardInterrupt):
            self.model.train(self.last_data, callbacks=[RaiseAt("on_epoch_end", KeyboardInterrupt)])
        if through_file:
            self.save_and_load(None)
        self.model.resume(self.last_data)
        self.twin.train(self.last_data)
        self.twin.running_training_loss = self.model.running_training_loss  # which covers one call

    @rule(row=st.integers(0, 20), value=st.floats(-0.5, 0.5), is_new=st.booleans())
    def assign_vector(self, row, value, is_new):
        key = self.model.wv.index_to_key[row]
        key = key + (1000 if isinstance(key, int) else "+") if is_new else key
        for model in (self.model, self.twin):
            model.wv[key] = np.full(model.vector_size, value)
        assert self.model.wv[key][0] == np.float32(value)
        self.last_data = None if is_new else self.last_data

    @rule(mmap=st.sampled_from([None, "r"]))
    def save_and_load(self, mmap):
        self.model.save(self.path)
        self.model = type(self.model).load(self.path, mmap)

    @rule(duplicate=st.sampled_from([copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))]))
    def replace_with_copy(self, duplicate):
        self.model = duplicate(self.model)

    @rule(
        event=st.sampled_from(["on_train_begin", "on_epoch_begin", "on_epoch_end", "on_train_end"]),
        error=st.sampled_from([InjectedError, KeyboardInterrupt]),
    )
    def fail_update(self, event, error):
        with pytest.raises(error):
            self.model.update(self.contract.other_data, callbacks=[RaiseAt(event, error)])

    @rule(event=st.sampled_from(["on_train_begin", "on_epoch_begin"]))
    def fail_train_before_first_step(self, event):
        with pytest.raises(InjectedError):
            self.model.train(self.contract.other_data, callbacks=[RaiseAt(event, InjectedError)])

    @rule(method=st.sampled_from(["fit", "train", "update", "build_vocab"]))
    def pass_invalid_data(self, method):
        with pytest.raises((TypeError, ValueError)):
            getattr(self.model, method)([])

    @invariant()
    def check_twin_is_equal(self):
        assert self.contract.describe(self.model) == self.contract.describe(self.twin)


TestModelMachine = ModelMachine.TestCase
TestModelMachine.settings = settings(max_examples=60, stateful_step_count=15)
