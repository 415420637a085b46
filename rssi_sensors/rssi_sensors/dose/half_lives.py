"""Half-lives, from ICRP Publication 107, "Nuclear Decay Data for Dosimetric Calculations"."""

from rssi_common.nuclides import canonical_nuclide

_SECONDS = {'min': 60.0, 'h': 3600.0, 'd': 86_400.0, 'y': 365.2422 * 86_400}
_TABLE = """
H-3 12.32 y, C-11 20.39 min, C-14 5700 y, N-13 9.965 min, F-18 109.77 min, Na-22 2.6019 y,
Na-24 14.959 h, P-32 14.263 d, P-33 25.34 d, S-35 87.51 d, Sc-46 83.79 d, Sc-47 3.3492 d,
Cr-51 27.7025 d, Mn-54 312.12 d, Fe-55 2.737 y, Fe-59 44.495 d, Co-57 271.74 d, Co-58 70.86 d,
Co-60 5.2713 y, Ni-63 100.1 y, Cu-61 3.333 h, Cu-64 12.7 h, Cu-67 61.83 h, Zn-65 244.06 d,
Ga-67 3.2612 d, Ga-68 67.71 min, Ge-68 270.95 d, Se-75 119.779 d, Br-82 35.3 h, Kr-85 10.756 y,
Rb-81 4.576 h, Sr-82 25.36 d, Sr-85 64.84 d, Sr-89 50.53 d, Sr-90 28.79 y, Y-88 106.65 d,
Y-90 64.1 h, Zr-89 78.41 h, Mo-99 65.94 h, Tc-99m 6.015 h, Ru-106 373.59 d, Pd-103 16.991 d,
Cd-109 461.4 d, In-111 2.8047 d, I-123 13.27 h, I-124 4.176 d, I-125 59.4 d, I-131 8.0207 d,
Xe-133 5.243 d, Cs-131 9.689 d, Cs-134 2.0648 y, Cs-137 30.1671 y, Ba-133 10.52 y, Pm-147 2.6234 y,
Sm-153 46.5 h, Eu-152 13.537 y, Gd-153 240.4 d, Tb-161 6.906 d, Ho-166 26.8 h, Er-169 9.4 d,
Tm-170 128.6 d, Yb-169 32.026 d, Lu-177 6.647 d, W-188 69.78 d, Re-186 3.7183 d, Re-188 17.004 h,
Ir-192 73.827 d, Au-198 2.69517 d, Tl-201 72.912 h, Pb-203 51.873 h, Pb-210 22.2 y, Pb-212 10.64 h,
Po-210 138.376 d, At-211 7.214 h, Ra-223 11.43 d, Ra-224 3.66 d, Ra-226 1600 y, Ac-225 10 d,
Th-227 18.68 d, Th-228 1.9116 y, Th-232 1.405e+10 y, U-235 7.04e+08 y, U-238 4.468e+09 y,
Pu-238 87.7 y, Pu-239 24110 y, Am-241 432.2 y, Cm-244 18.1 y, Cf-252 2.645 y
"""
HALF_LIVES_S = {
    name: float(amount) * _SECONDS[unit] for name, amount, unit in map(str.split, _TABLE.split(','))
}
UNKNOWN_HALF_LIFE_S = HALF_LIVES_S['F-18']


def half_life_s(nuclide: str) -> float:
    """Return a nuclide's half-life. One that is not known is taken to decay as fast as F-18."""
    return HALF_LIVES_S.get(canonical_nuclide(nuclide) or '', UNKNOWN_HALF_LIFE_S)
