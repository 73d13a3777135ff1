"""Two kinds of statement that only the programs of odds and best play have."""

from attrs import define

from gsruntime.language.ir import tree as t


@define(eq=False, repr=False)
class Decision(t.Perform):
    """A choice by the players, which `best/` puts in place of a prompt.

    No roll may be moved past it, since the players choose by what has been rolled.
    """

    site: str


@define(eq=False, repr=False)
class Attempt(t.Call):
    """A call that catches failures. Its last target gets the error.

    Its last operands are the values that the other targets get if the call fails.
    """
