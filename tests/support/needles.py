"""Scripted readers of needle prompts."""

import re

NEEDLE = re.compile(r"The access code for the \w+ \w+ vault is (\d+)\.")


def context_of(prompt):
    return prompt.removeprefix("Document:\n").rpartition("\n\nQuestion:")[0]


def reader(sees=lambda depth, words: True):
    """Takes a prompt, and gives the code if it `sees` a needle at that depth and length."""

    def read(prompt):
        context = context_of(prompt)
        found = NEEDLE.search(context)
        if found and sees(found.start() / (len(context) - len(found[0])), context.count(" ")):
            return f"The code is {found[1]}."
        return "It does not say."

    return read


def serving(**readers):
    """For the fake server: a reader for each model."""
    return lambda request: readers[request.model](request.texts[-1])
