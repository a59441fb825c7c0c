"""Facts, and questions that share no content word with them, so that only knowledge links the two.

Within a subject, each fact answers its own question and no other. No question's word is in the
generated prose either, where it would suggest a wrong answer.
"""

from typing import NamedTuple


class Subject(NamedTuple):
    fact: str
    question: str
    # What the question says, and what the fact says in its place.
    links: dict[str, str]


SUBJECTS = (
    Subject(
        "{name} lives a short stroll from {}.",
        "Which person resides in {}?",
        {
            "Italy": "the Colosseum",
            "France": "the Louvre",
            "India": "the Taj Mahal",
            "Egypt": "the Great Sphinx",
            "Greece": "the Acropolis",
            "Peru": "Machu Picchu",
            "Japan": "Mount Fuji",
            "Russia": "the Hermitage Museum",
            "China": "the Forbidden City",
            "Germany": "the Brandenburg Gate",
            "Spain": "the Alhambra",
            "Brazil": "Copacabana beach",
            "Australia": "Bondi beach",
            "Cambodia": "Angkor Wat",
            "Turkey": "the Hagia Sophia",
            "Canada": "the CN Tower",
        },
    ),
    Subject(
        "{name} is paid to {}.",
        "Which person works as {}?",
        {
            "a dentist": "fill cavities and pull molars",
            "a plumber": "unblock drains and fix dripping taps",
            "an astronomer": "study distant galaxies",
            "a barber": "trim beards and sideburns",
            "a pilot": "fly airliners",
            "a florist": "arrange bouquets",
            "a midwife": "deliver babies",
            "an electrician": "replace fuses and wire sockets",
            "a cobbler": "resole boots",
            "an archaeologist": "dig up ancient ruins",
            "a tailor": "cut and stitch suits",
            "a pharmacist": "dispense prescriptions",
        },
    ),
    Subject(
        "Last Saturday, {name} {}.",
        "Which person plays {}?",
        {
            "baseball": "hit a home run",
            "golf": "putted for a birdie",
            "chess": "castled early and forced checkmate",
            "basketball": "made a slam dunk",
            "cricket": "took three wickets",
            "poker": "won the pot with a royal flush",
            "badminton": "smashed the shuttlecock over the net",
            "hockey": "shot the puck past the goalie",
            "tennis": "served an ace at Wimbledon",
            "rugby": "scored a try straight from a scrum",
            "darts": "threw three treble twenties",
            "snooker": "potted every red, then the pink and the black",
        },
    ),
    Subject(
        "{name} has just adopted {}.",
        "Which person owns {}?",
        {
            "a dog": "a dachshund",
            "a cat": "a Maine Coon",
            "a bird": "a cockatiel",
            "a snake": "a boa constrictor",
            "a horse": "a Clydesdale",
            "a crustacean": "a lobster",
            "a spider": "a tarantula",
            "a lizard": "an iguana",
            "a rodent": "a gerbil",
            "an amphibian": "an axolotl",
            "a monkey": "a marmoset",
            "an insect": "a praying mantis",
        },
    ),
)
