"""The names of nuclides and the units of activity, as people write them."""

import re

BECQUERELS_PER_CURIE = 3.7e10

# The elements whose isotopes are shipped, with their English names.
_ELEMENTS = """
H hydrogen, Be beryllium, C carbon, N nitrogen, O oxygen, F fluorine, Na sodium, Mg magnesium,
Al aluminium aluminum, Si silicon, P phosphorus, S sulfur sulphur, Cl chlorine, Ar argon,
K potassium, Ca calcium, Sc scandium, Ti titanium, V vanadium, Cr chromium, Mn manganese, Fe iron,
Co cobalt, Ni nickel, Cu copper, Zn zinc, Ga gallium, Ge germanium, As arsenic, Se selenium,
Br bromine, Kr krypton, Rb rubidium, Sr strontium, Y yttrium, Zr zirconium, Nb niobium,
Mo molybdenum, Tc technetium, Ru ruthenium, Rh rhodium, Pd palladium, Ag silver, Cd cadmium,
In indium, Sn tin, Sb antimony, Te tellurium, I iodine, Xe xenon, Cs caesium cesium, Ba barium,
La lanthanum, Ce cerium, Pr praseodymium, Nd neodymium, Pm promethium, Sm samarium, Eu europium,
Gd gadolinium, Tb terbium, Dy dysprosium, Ho holmium, Er erbium, Tm thulium, Yb ytterbium,
Lu lutetium, Hf hafnium, Ta tantalum, W tungsten, Re rhenium, Os osmium, Ir iridium, Pt platinum,
Au gold, Hg mercury, Tl thallium, Pb lead, Bi bismuth, Po polonium, At astatine, Rn radon,
Ra radium, Ac actinium, Th thorium, Pa protactinium, U uranium, Np neptunium, Pu plutonium,
Am americium, Cm curium, Bk berkelium, Cf californium
"""
_SYMBOLS = {
    name.lower(): names[0] for names in map(str.split, _ELEMENTS.split(',')) for name in names
}
# In "99mTc" the m marks an excited state, but in "99Mo" it is part of the element.
_SPELLINGS = [
    re.compile(r'(?P<element>[a-z]+)(?P<mass>[1-9]\d{0,2})(?P<state>m?)'),
    re.compile(r'(?P<mass>[1-9]\d{0,2})(?P<state>)(?P<element>[a-z]+)'),
    re.compile(r'(?P<mass>[1-9]\d{0,2})(?P<state>m)(?P<element>[a-z]+)'),
]
_SUPERSCRIPTS = str.maketrans('⁰¹²³⁴⁵⁶⁷⁸⁹ᵐ', '0123456789m')

_BECQUERELS = {
    'Bq': 1.0,
    **{f'{prefix}Bq': 1000.0**power for power, prefix in enumerate('kMGTP', start=1)},
    **{
        f'{prefix}Ci': BECQUERELS_PER_CURIE * 1000.0**power
        for power, prefix in enumerate(['n', 'µ', 'm', '', 'k'], start=-3)
    },
}
_UNITS = {unit.casefold(): unit for unit in _BECQUERELS} | {'uci': 'µCi'}
_PREFIXES = {'nano': 'n', 'micro': 'u', 'milli': 'm', 'kilo': 'k', 'mega': 'M', 'giga': 'G'}
_PREFIXES |= {'tera': 'T', 'peta': 'P', '': ''}
_UNIT_NAME = re.compile(f'({"|".join(_PREFIXES)})(becquerel|curie)s?')


def canonical_nuclide(text: str) -> str | None:
    """Return "Ir-192" for "192Ir" or "iridium 192"; None for what is not one known nuclide."""
    plain = re.sub(r'[\s\-\u2010-\u2015\u2212_]', '', text.translate(_SUPERSCRIPTS).lower())
    for spelling in _SPELLINGS:
        found = spelling.fullmatch('h3' if plain == 'tritium' else plain)
        if found and found['element'] in _SYMBOLS:
            return f'{_SYMBOLS[found["element"]]}-{found["mass"]}{found["state"]}'
    return None


def activity_unit(text: str) -> str | None:
    """Return "GBq" for "gbq" or "gigabecquerels"; None for what is not a unit of activity.

    Letter case is ignored, because nobody ships millibecquerels or megacuries. But a text that
    spells exactly one of those is not taken for a unit that differs by a factor of 10^9.
    """
    if found := _UNIT_NAME.fullmatch(text.lower()):
        text = _PREFIXES[found[1]] + ('Bq' if found[2] == 'becquerel' else 'Ci')
    return None if text in ('mBq', 'MCi') else _UNITS.get(text.casefold())


def becquerels(amount: float, unit: str) -> float:
    """Convert an amount in one of the units that `activity_unit` returns."""
    return float(f'{amount * _BECQUERELS[unit]:.12g}')


def activity_in_words(activity_bq: float) -> str:
    """Return an activity in both systems of units, such as "3.7 TBq (100 Ci)"."""

    def in_best_unit(system: str) -> str:
        units = [unit for unit in _BECQUERELS if unit.endswith(system)]
        fitting = [unit for unit in units if activity_bq >= 0.9995 * _BECQUERELS[unit]]
        unit = fitting[-1] if fitting else units[0]
        return f'{float(f"{activity_bq / _BECQUERELS[unit]:.3g}"):g} {unit}'

    return f'{in_best_unit("Bq")} ({in_best_unit("Ci")})'
