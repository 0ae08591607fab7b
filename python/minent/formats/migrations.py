"""Converts the state of a file of an earlier format version to the current one."""

from minent.formats.state import State


def migrate_state(state: State, version: int) -> None:
    """Add the fields that later versions introduced, unless their owner has a default for them."""
    settings = state.fields.get("settings", {})
    if version < 2 and state.kind == "Doc2Vec" and settings["sg"] and not settings["dbow_words"]:
        state.fields["untrained"] = (
            "this Doc2Vec(dm=0) has random word vectors; train them with dbow_words=1, or query model.dv"
        )
