"""Varied prose of any length, from a seed. It holds no digits and nothing like a needle."""

import random
import re

from podium.seeds import derive_rng

_WORDS = {
    "person": "the ferryman|a retired surveyor|the baker's niece|an elderly botanist|the night "
    "porter|a young cartographer|the village doctor|a travelling tinker|the organist|an impatient "
    "clerk|the miller|a visiting judge|the schoolteacher|a quiet apprentice|the harbour master|"
    "a wool merchant|the beekeeper|an old soldier|the printer's widow|a lighthouse keeper",
    "place": "the harbour|the lower meadow|the old library|the railway yard|the covered market|"
    "the chapel garden|the northern road|the salt marsh|the town hall|the boathouse|the quarry|"
    "the orchard wall|the customs house|the river crossing|the bell tower|the winter pasture",
    "thing": "ledger|lantern|map|basket|telescope|letter|cart|violin|blanket|kettle|compass|"
    "portrait|saddle|clock|fishing net|ladder|sketchbook|barrel|umbrella|weathervane|plough|shawl",
    "quality": "battered|borrowed|curious|dusty|enormous|faded|fragile|handsome|heavy|ordinary|"
    "polished|rusty|splendid|tattered|unfinished|useless|weathered|well-travelled|crooked|plain",
    "did": "mended|carried|examined|sold|misplaced|painted|admired|wrapped|measured|returned|"
    "described|buried|borrowed|weighed|sketched|polished|inherited|abandoned|unpacked|recognised",
    "went": "walked|hurried|wandered|rode|drifted|marched|crept|strolled|climbed|rowed",
    "when": "at dawn|after the harvest|late that evening|before the thaw|on market day|the next "
    "morning|during the long rains|by midsummer|some weeks later|toward noon|in the last light|"
    "once the bells had stopped|early in the spring|as the tide turned",
    "how": "carefully|without a word|in great haste|rather proudly|with some reluctance|"
    "absent-mindedly|for the second time|out of habit|cheerfully|against all advice",
    "weather": "a thin fog|a warm wind|the first snow|a steady drizzle|a hard frost|the smell of "
    "smoke|an odd stillness|a pale light|the sound of gulls|a sudden squall",
    "topic": "the price of grain|the coming election|the state of the roads|an old quarrel|the "
    "new bridge|the failing wells|a distant war|the fair|the flooded cellars|next year's planting",
    "felt": "doubtful|relieved|amused|uneasy|hopeful|indifferent|weary|astonished|content|cross",
}
_CHOICES = {kind: words.split("|") for kind, words in _WORDS.items()}
_SENTENCES = (
    "{when}, {person} {did} the {quality} {thing} near {place}.",
    "{person} {went} to {place} {when} and {did} the {thing} {how}.",
    "{weather} settled over {place}, and {person} seemed {felt}.",
    "nobody at {place} could say why {person} had {did} the {quality} {thing}.",
    "there was much talk of {topic}, though {person} was {felt} about it.",
    "{person} and {person} argued over {topic} until {weather} reached {place}.",
    "the {thing}, which {person} had {did} {when}, now looked {quality}.",
    "had {person} really {did} the {thing} {how}?",
    "although the {thing} was {quality}, {person} {did} it {how}.",
    "{when}, {person} {went} past {place}, thinking of {topic}.",
    "it was {person} who {did} the {thing}; {person} only {went} home, {felt}.",
    "between {place} and {place} stood the {quality} {thing} that {person} had {did}.",
    "{person} was {felt}.",
    "people said that {weather} always came {when}, and that it made {person} {felt}.",
)
_SLOT = re.compile(r"\{(\w+)\}")


def paragraph(seed: int, number: int) -> str:
    """Each depends on its own number alone, so a longer haystack starts like a shorter one."""
    rng = derive_rng(seed, f"prose/{number}")
    return " ".join(_sentence(rng) for _ in range(rng.randint(3, 9)))


def _sentence(rng: random.Random) -> str:
    text = _SLOT.sub(lambda slot: rng.choice(_CHOICES[slot[1]]), rng.choice(_SENTENCES))
    return text[0].upper() + text[1:]
