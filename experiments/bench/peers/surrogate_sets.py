"""Writes train.csv and test.csv of a standard formula, with exact gradients: surrogate_sets.py FORMULA ROWS SEED FOLDER.

The training rows are a Latin hypercube, and the 300 test rows are uniform.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy import cos, exp, log, pi, sin, sqrt

TEST_ROWS = 300
COMPLEX_STEP = 1e-30


def borehole(x: np.ndarray) -> np.ndarray:
    well, reach, upper, upper_head, lower, lower_head, length, conductivity = x
    ratio = log(reach / well)
    resistance = 1 + 2 * length * upper / (ratio * well**2 * conductivity) + upper / lower
    return 2 * pi * upper * (upper_head - lower_head) / (ratio * resistance)


def robot_arm(x: np.ndarray) -> np.ndarray:
    lengths, angles = x[0::2], np.cumsum(x[1::2], axis=0)
    return sqrt((lengths * cos(angles)).sum(0) ** 2 + (lengths * sin(angles)).sum(0) ** 2)


def branin(x: np.ndarray) -> np.ndarray:
    a, b = x
    return (b - 5.1 * a**2 / (4 * pi**2) + 5 * a / pi - 6) ** 2 + 10 * (1 - 1 / (8 * pi)) * cos(a) + 10


def franke(x: np.ndarray) -> np.ndarray:
    a, b = 9 * x
    peaks = 0.75 * exp(-((a - 2) ** 2 + (b - 2) ** 2) / 4) + 0.5 * exp(-((a - 7) ** 2 + (b - 3) ** 2) / 4)
    return peaks + 0.75 * exp(-((a + 1) ** 2) / 49 - (b + 1) / 10) - 0.2 * exp(-((a - 4) ** 2) - (b - 7) ** 2)


def friedman(x: np.ndarray) -> np.ndarray:
    return 10 * sin(pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]


def cantilever(x: np.ndarray) -> np.ndarray:
    """The deflection of a beam 100 long under two loads."""
    width, thickness, modulus, across, down = x
    return 4e6 / (modulus * width * thickness) * sqrt((down / thickness**2) ** 2 + (across / width**2) ** 2)


def piston(x: np.ndarray) -> np.ndarray:
    mass, area, volume, spring, pressure, ambient, gas = x
    force = pressure * area + 19.62 * mass - spring * volume / area
    charge = pressure * volume * ambient / gas
    filled = area / (2 * spring) * (sqrt(force**2 + 4 * spring * charge) - force)
    return 2 * pi * sqrt(mass / (spring + area**2 * charge / filled**2))


def circuit(x: np.ndarray) -> np.ndarray:
    """The midpoint voltage of an output-transformerless push-pull circuit."""
    base1, base2, feedback, collector1, collector2, gain = x
    load = gain * (collector2 + 9)
    bias = 12 * base2 / (base1 + base2) + 0.74
    return (bias * load + 11.35 * feedback + 0.74 * feedback * load / collector1) / (load + feedback)


def wing_weight(x: np.ndarray) -> np.ndarray:
    area, fuel, aspect, sweep, pressure, taper, thickness, load, gross, paint = x
    swept = cos(sweep * pi / 180)
    shape = (aspect / swept**2) ** 0.6 * taper**0.04 * (100 * thickness / swept) ** -0.3
    return 0.036 * area**0.758 * fuel**0.0035 * pressure**0.006 * shape * (load * gross) ** 0.49 + area * paint


def ishigami(x: np.ndarray) -> np.ndarray:
    return sin(x[0]) + 7 * sin(x[1]) ** 2 + 0.1 * x[2] ** 4 * sin(x[0])


def hartmann(x: np.ndarray) -> np.ndarray:
    depths = np.array([1, 1.2, 3, 3.2])
    rates = np.array([[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]])
    centres = 1e-4 * np.array([[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]])
    return -depths @ exp(-(rates[:, :, None] * (x - centres[:, :, None]) ** 2).sum(1))


def oscillator(x: np.ndarray) -> np.ndarray:
    """The safety margin of an undamped oscillator under a pulse."""
    mass, spring1, spring2, limit, force, duration = x
    frequency = sqrt((spring1 + spring2) / mass)
    return 3 * limit - 2 * force / (mass * frequency**2) * sin(frequency * duration / 2)


def currin(x: np.ndarray) -> np.ndarray:
    a, b = x
    return (1 - exp(-1 / (2 * b))) * np.polyval([2300, 1900, 2092, 60], a) / np.polyval([100, 500, 4, 20], a)


def lim(x: np.ndarray) -> np.ndarray:
    return ((30 + 5 * x[0] * sin(5 * x[0])) * (4 + exp(-5 * x[1])) - 100) / 6


def park(x: np.ndarray) -> np.ndarray:
    a, b, c, d = x
    return (sqrt(a**2 + (b + c**2) * d) - a) / 2 + (a + 3 * d) * exp(1 + sin(c))


def welded_beam(x: np.ndarray) -> np.ndarray:
    """The shear stress in the weld of a beam 14 long, under a load of 6000."""
    weld, length, height = x
    radius = sqrt(length**2 + (weld + height) ** 2) / 2
    direct = 6000 / (sqrt(2) * weld * length)
    twist = 6000 * (14 + length / 2) * radius / (sqrt(2) * weld * length * (length**2 / 12 + (weld + height) ** 2 / 4))
    return sqrt(direct**2 + twist**2 + direct * twist * length / radius)


def short_column(x: np.ndarray) -> np.ndarray:
    """The safety margin of a column under a moment and an axial force."""
    width, depth, strength, moment, force = x
    return 1 - 4 * moment / (width * depth**2 * strength) - (force / (width * depth * strength)) ** 2


def dette(x: np.ndarray) -> np.ndarray:
    """Dette and Pepelyshev's function of eight inputs."""
    curved = 4 * (x[0] - 2 + 8 * x[1] - 8 * x[1] ** 2) ** 2 + (3 - 4 * x[1]) ** 2 + 16 * sqrt(x[2] + 1) * (2 * x[2] - 1) ** 2
    return curved + np.arange(4, 9) @ log(1 + np.cumsum(x[2:], axis=0)[1:])


def mccormick(x: np.ndarray) -> np.ndarray:
    a, b = x
    return sin(a + b) + (a - b) ** 2 - 1.5 * a + 2.5 * b + 1


def goldstein_price(x: np.ndarray) -> np.ndarray:
    a, b = x
    first = 1 + (a + b + 1) ** 2 * (19 - 14 * a + 3 * a**2 - 14 * b + 6 * a * b + 3 * b**2)
    return first * (30 + (2 * a - 3 * b) ** 2 * (18 - 32 * a + 12 * a**2 + 48 * b - 36 * a * b + 27 * b**2))


def colville(x: np.ndarray) -> np.ndarray:
    a, b, c, d = x
    valleys = 100 * (a**2 - b) ** 2 + (a - 1) ** 2 + (c - 1) ** 2 + 90 * (c**2 - d) ** 2
    return valleys + 10.1 * ((b - 1) ** 2 + (d - 1) ** 2) + 19.8 * (b - 1) * (d - 1)


def dette_exponential(x: np.ndarray) -> np.ndarray:
    """Dette and Pepelyshev's function of three inputs, which is flat near zero."""
    return 100 * (exp(-2 / x[0] ** 1.75) + exp(-2 / x[1] ** 1.5) + exp(-2 / x[2] ** 1.25))


def gramacy_lee(x: np.ndarray) -> np.ndarray:
    """Gramacy and Lee's function of 2009, without its two idle inputs and its noise."""
    return exp(sin((0.9 * (x[0] + 0.48)) ** 10)) + x[1] * x[2] + x[3]


def corner_peak(x: np.ndarray) -> np.ndarray:
    """Genz's corner peak, in five inputs."""
    return (1 + np.array([0.6, 0.5, 0.4, 0.25, 0.1]) @ x) ** -6


def product_peak(x: np.ndarray) -> np.ndarray:
    """Genz's product peak, in the middle of the cube."""
    return (1 / (2.0**-2 + (x - 0.5) ** 2)).prod(0)


def steel_column(x: np.ndarray) -> np.ndarray:
    """The safety margin of a column 7500 long, with an I section and an initial deflection, under three loads."""
    strength, dead, live1, live2, breadth, thickness, height, deflection, modulus = x
    load, area = dead + live1 + live2, breadth * thickness
    buckling = pi**2 * modulus * area * height**2 / (2 * 7500**2)
    return strength - load * (1 / (2 * area) + deflection * buckling / (area * height * (buckling - load)))


def himmelblau(x: np.ndarray) -> np.ndarray:
    a, b = x
    return (a**2 + b - 11) ** 2 + (a + b**2 - 7) ** 2


def beale(x: np.ndarray) -> np.ndarray:
    a, b = x
    return (1.5 - a + a * b) ** 2 + (2.25 - a + a * b**2) ** 2 + (2.625 - a + a * b**3) ** 2


def cheng_sandu(x: np.ndarray) -> np.ndarray:
    return cos(x[0] + x[1]) * exp(x[0] * x[1])


def peaks(x: np.ndarray) -> np.ndarray:
    a, b = x
    hills = 3 * (1 - a) ** 2 * exp(-(a**2) - (b + 1) ** 2) - exp(-((a + 1) ** 2) - b**2) / 3
    return hills - 10 * (a / 5 - a**3 - b**5) * exp(-(a**2) - b**2)


def spring(x: np.ndarray) -> np.ndarray:
    """The shear stress in a coil spring, over its limit."""
    wire, coil = x
    return (4 * coil**2 - wire * coil) / (12566 * (coil * wire**3 - wire**4)) + 1 / (5108 * wire**2)


def impedance(x: np.ndarray) -> np.ndarray:
    """Friedman's second function, the impedance of a series circuit."""
    resistance, frequency, inductance, capacitance = x
    return sqrt(resistance**2 + (frequency * inductance - 1 / (frequency * capacitance)) ** 2)


def oscillatory(x: np.ndarray) -> np.ndarray:
    """Genz's oscillatory function, in five inputs."""
    return cos(pi + np.array([3, 2.4, 1.8, 1.2, 0.6]) @ x)


def zakharov(x: np.ndarray) -> np.ndarray:
    weighted = np.array([0.5, 1, 1.5]) @ x
    return (x**2).sum(0) + weighted**2 + weighted**4


def three_hump(x: np.ndarray) -> np.ndarray:
    a, b = x
    return 2 * a**2 - 1.05 * a**4 + a**6 / 6 + a * b + b**2


def dixon_price(x: np.ndarray) -> np.ndarray:
    return (x[0] - 1) ** 2 + np.arange(2, 5) @ (2 * x[1:] ** 2 - x[:-1]) ** 2


def gaussian_peak(x: np.ndarray) -> np.ndarray:
    """Genz's Gaussian peak, in four inputs."""
    return exp(-(np.array([4.0, 3, 2, 1]) ** 2) @ (x - 0.4) ** 2 / 2)


def phase(x: np.ndarray) -> np.ndarray:
    """Friedman's third function, the phase shift of a series circuit."""
    resistance, frequency, inductance, capacitance = x
    return np.arctan((frequency * inductance - 1 / (frequency * capacitance)) / resistance)


def roof_truss(x: np.ndarray) -> np.ndarray:
    """The deflection of a truss of steel and concrete bars."""
    load, length, steel, concrete, steel_modulus, concrete_modulus = x
    return load * length**2 / 2 * (3.81 / (concrete * concrete_modulus) + 1.13 / (steel * steel_modulus))


def levy(x: np.ndarray) -> np.ndarray:
    a, b = 1 + (x - 1) / 4
    return sin(pi * a) ** 2 + (a - 1) ** 2 * (1 + 10 * sin(pi * a + 1) ** 2) + (b - 1) ** 2 * (1 + sin(2 * pi * b) ** 2)


def spill(x: np.ndarray) -> np.ndarray:
    """A pollutant's concentration at place 1.5 and time 40, after a spill at the origin and a later one."""
    mass, diffusion, place, time = x
    first = exp(-(1.5**2) / (4 * diffusion * 40)) / sqrt(diffusion * 40)
    second = exp(-((1.5 - place) ** 2) / (4 * diffusion * (40 - time))) / sqrt(diffusion * (40 - time))
    return mass * (first + second)


def projectile(x: np.ndarray) -> np.ndarray:
    """The range of a throw from a height."""
    speed, angle, height = x
    rise = speed * sin(angle)
    return speed * cos(angle) / 9.81 * (rise + sqrt(rise**2 + 2 * 9.81 * height))


def powell(x: np.ndarray) -> np.ndarray:
    a, b, c, d = x
    return (a + 10 * b) ** 2 + 5 * (c - d) ** 2 + (b - 2 * c) ** 4 + 10 * (a - d) ** 4


def i_beam(x: np.ndarray) -> np.ndarray:
    """The deflection of a beam with an I section."""
    height, breadth, web, flange = x
    flanges = breadth * flange**3 / 6 + 2 * breadth * flange * ((height - flange) / 2) ** 2
    return 5000 / (web * (height - 2 * flange) ** 3 / 12 + flanges)


def alpine(x: np.ndarray) -> np.ndarray:
    return (sqrt(x) * sin(x)).prod(0)


def muller_brown(x: np.ndarray) -> np.ndarray:
    """The potential of Müller and Brown, a model of a chemical reaction."""
    depths = np.array([-200, -100, -170, 15])
    a, b, c = np.array([[-1, -1, -6.5, 0.7], [0, 0, 11, 0.6], [-10, -10, -6.5, 0.7]])[:, :, None]
    across, up = x[:, None] - np.array([[1, 0, -0.5, -1], [0, 0.5, 1.5, 1]])[:, :, None]
    return depths @ exp(a * across**2 + b * across * up + c * up**2)


def reactor(x: np.ndarray) -> np.ndarray:
    """The yield of B in a stirred tank, where A turns to B and B to C, each at an Arrhenius rate."""
    temperature, time, first_energy, second_energy = x
    first = time * exp(first_energy * (1 / 350 - 1 / temperature))
    second = 0.3 * time * exp(second_energy * (1 / 350 - 1 / temperature))
    return first / ((1 + first) * (1 + second))


def exchanger(x: np.ndarray) -> np.ndarray:
    """The heat that a counterflow exchanger moves."""
    conductance, lesser_flow, greater_flow, difference = x
    ratio = lesser_flow / greater_flow
    decay = exp(-conductance / lesser_flow * (1 - ratio))
    return lesser_flow * difference * (1 - decay) / (1 - ratio * decay)


def mount(x: np.ndarray) -> np.ndarray:
    """The share of a shaking that a damped spring passes on, around its resonance."""
    frequency, natural, damping = x
    ratio = frequency / natural
    friction = (2 * damping * ratio) ** 2
    return sqrt((1 + friction) / ((1 - ratio**2) ** 2 + friction))


def trimer(x: np.ndarray) -> np.ndarray:
    """The energy of three atoms with Morse's potential between each two."""
    first, second, angle = x
    third = sqrt(first**2 + second**2 - 2 * first * second * cos(angle))
    return ((1 - exp(1.5 * (1 - np.array([first, second, third])))) ** 2).sum(0)


def crank(x: np.ndarray) -> np.ndarray:
    """The acceleration of the piston of a slider and crank."""
    angle, radius, rod, speed = x
    return -radius * speed**2 * (cos(angle) + radius / rod * cos(2 * angle))


def antennas(x: np.ndarray) -> np.ndarray:
    """The power that three antennas in a row send in one direction."""
    direction, spacing, lag = x
    return (1 + 2 * cos(2 * pi * spacing * cos(direction) + lag)) ** 2


def henon_heiles(x: np.ndarray) -> np.ndarray:
    a, b = x
    return (a**2 + b**2) / 2 + a**2 * b - b**3 / 3


def bohachevsky(x: np.ndarray) -> np.ndarray:
    a, b = x
    return a**2 + 2 * b**2 - 0.3 * cos(3 * pi * a) - 0.4 * cos(4 * pi * b) + 0.7


def channel(x: np.ndarray) -> np.ndarray:
    """Manning's flow in a channel with sloping banks."""
    depth, breadth, bank, slope, roughness = x
    area = depth * (breadth + bank * depth)
    perimeter = breadth + 2 * depth * sqrt(1 + bank**2)
    return area * (area / perimeter) ** (2 / 3) * sqrt(slope) / roughness


def gas(x: np.ndarray) -> np.ndarray:
    """The pressure of a gas, by Redlich and Kwong."""
    temperature, volume, attraction, size = x
    return 8.314 * temperature / (volume - size) - attraction / (sqrt(temperature) * volume * (volume + size))


def ringing(x: np.ndarray) -> np.ndarray:
    """A damped oscillator's answer to a step."""
    time, natural, damping = x
    root = sqrt(1 - damping**2)
    phase = natural * root * time
    return 1 - exp(-damping * natural * time) * (cos(phase) + damping / root * sin(phase))


def laminate(x: np.ndarray) -> np.ndarray:
    """The stiffness of a ply of fibres, at an angle to them."""
    angle, along, across, shear, poisson = x
    c, s = cos(angle) ** 2, sin(angle) ** 2
    return 1 / (c**2 / along + s**2 / across + (1 / shear - 2 * poisson / along) * c * s)


def landau(x: np.ndarray) -> np.ndarray:
    """The free energy of two coupled order parameters."""
    a, b, temperature = x
    square = a**2 + b**2
    return temperature * square + square**2 + 2 * a**2 * b**2


def bridge(x: np.ndarray) -> np.ndarray:
    """The deflection of a simply supported beam under a load at one place."""
    load, place, length, stiffness = x
    return load * place**2 * (length - place) ** 2 / (3 * stiffness * length)


def fin(x: np.ndarray) -> np.ndarray:
    """The heat that a pin sheds for each kelvin."""
    transfer, conductivity, diameter, length = x
    rate = sqrt(4 * transfer / (conductivity * diameter))
    return conductivity * pi * diameter**2 / 4 * rate * np.tanh(rate * length)


def hohmann(x: np.ndarray) -> np.ndarray:
    """The change of speed that takes a craft from one circular orbit to another."""
    inner, outer = x
    leaving = (sqrt(2 * outer / (inner + outer)) - 1) / sqrt(inner)
    arriving = (1 - sqrt(2 * inner / (inner + outer))) / sqrt(outer)
    return leaving + arriving


def solar_cell(x: np.ndarray) -> np.ndarray:
    """The power of an ideal diode in the light."""
    voltage, light, temperature = x
    return voltage * (light - 1e-7 * (exp(voltage * 11604 / (1.3 * temperature)) - 1))


def pipe(x: np.ndarray) -> np.ndarray:
    """The loss of pressure along a pipe, by Haaland's friction factor."""
    speed, diameter, length, roughness, viscosity = x
    inverse_root = -1.8 * np.log10((roughness / diameter / 3.7) ** 1.11 + 6.9 * viscosity / (speed * diameter))
    return 500 * speed**2 * length / diameter / inverse_root**2


def fresnel(x: np.ndarray) -> np.ndarray:
    """The share of light that glass reflects, when it is polarized in the plane of incidence."""
    angle, index = x
    inside = sqrt(1 - (sin(angle) / index) ** 2)
    return ((index * cos(angle) - inside) / (index * cos(angle) + inside)) ** 2


def film(x: np.ndarray) -> np.ndarray:
    """The share of light that a thin film lets through."""
    thickness, wavelength, index = x
    finesse = ((index**2 - 1) / (2 * index)) ** 2
    return 1 / (1 + finesse * sin(2 * pi * index * thickness / wavelength) ** 2)


def footing(x: np.ndarray) -> np.ndarray:
    """The pressure that soil bears under a strip."""
    friction, cohesion, depth, breadth = x
    slope = np.tan(friction)
    factor = exp(pi * slope) * np.tan(pi / 4 + friction / 2) ** 2
    return cohesion * (factor - 1) / slope + 18 * depth * factor + 18 * breadth * (factor + 1) * slope


def torsion(x: np.ndarray) -> np.ndarray:
    """The energy of a chain with two bonds that turn."""
    return (1.7 * cos(x) - 0.3 * cos(2 * x) + 1.6 * cos(3 * x)).sum(0) + 0.8 * sin(x).prod(0)


def enzyme(x: np.ndarray) -> np.ndarray:
    """The rate of an enzyme with a competing inhibitor."""
    substrate, inhibitor, fastest, affinity, inhibition = x
    return fastest * substrate / (affinity * (1 + inhibitor / inhibition) + substrate)


def dipoles(x: np.ndarray) -> np.ndarray:
    """The energy of two dipoles."""
    distance, first, second, twist = x
    return (sin(first) * sin(second) * cos(twist) - 2 * cos(first) * cos(second)) / distance**3


# Each formula, with the lowest and highest value of each input.
FORMULAS: dict[str, tuple[Callable[[np.ndarray], np.ndarray], list[float], list[float]]] = {
    "borehole": (
        borehole,
        [0.05, 100, 63070, 990, 63.1, 700, 1120, 9855],
        [0.15, 50000, 115600, 1110, 116, 820, 1680, 12045],
    ),
    "robot_arm": (robot_arm, [0, 0] * 4, [1, 2 * pi] * 4),
    "branin": (branin, [-5, 0], [10, 15]),
    "franke": (franke, [0, 0], [1, 1]),
    "friedman": (friedman, [0] * 5, [1] * 5),
    "cantilever": (cantilever, [1, 1, 2.5e7, 300, 800], [4, 4, 3.3e7, 700, 1200]),
    "piston": (piston, [30, 0.005, 0.002, 1000, 90000, 290, 340], [60, 0.02, 0.01, 5000, 110000, 296, 360]),
    "circuit": (circuit, [50, 25, 0.5, 1.2, 0.25, 50], [150, 70, 3, 2.5, 1.2, 300]),
    "wing_weight": (
        wing_weight,
        [150, 220, 6, -10, 16, 0.5, 0.08, 2.5, 1700, 0.025],
        [200, 300, 10, 10, 45, 1, 0.18, 6, 2500, 0.08],
    ),
    "ishigami": (ishigami, [-pi] * 3, [pi] * 3),
    "hartmann": (hartmann, [0] * 3, [1] * 3),
    "oscillator": (oscillator, [0.75, 0.5, 0.05, 0.25, 0.2, 0.2], [1.25, 1.5, 0.15, 0.75, 1.8, 1.8]),
    "currin": (currin, [0, 0], [1, 1]),
    "lim": (lim, [0, 0], [1, 1]),
    "park": (park, [0] * 4, [1] * 4),
    "welded_beam": (welded_beam, [0.125, 5, 5], [1, 10, 10]),
    "short_column": (short_column, [5, 15, 3, 1200, 300], [15, 25, 8, 2800, 700]),
    "dette": (dette, [0] * 8, [1] * 8),
    "mccormick": (mccormick, [-1.5, -3], [4, 4]),
    "goldstein_price": (goldstein_price, [-2, -2], [2, 2]),
    "colville": (colville, [-10] * 4, [10] * 4),
    "dette_exponential": (dette_exponential, [0] * 3, [1] * 3),
    "gramacy_lee": (gramacy_lee, [0] * 4, [1] * 4),
    "corner_peak": (corner_peak, [0] * 5, [1] * 5),
    "product_peak": (product_peak, [0] * 4, [1] * 4),
    "steel_column": (
        steel_column,
        [330, 4e5, 4.2e5, 4.2e5, 200, 10, 200, 10, 2e5],
        [470, 6e5, 7.8e5, 7.8e5, 400, 30, 500, 50, 2.2e5],
    ),
    "himmelblau": (himmelblau, [-5, -5], [5, 5]),
    "beale": (beale, [-4.5, -4.5], [4.5, 4.5]),
    "cheng_sandu": (cheng_sandu, [0, 0], [1, 1]),
    "peaks": (peaks, [-3, -3], [3, 3]),
    "spring": (spring, [0.05, 0.25], [0.2, 1.3]),
    "impedance": (impedance, [0, 40 * pi, 0, 1], [100, 560 * pi, 1, 11]),
    "oscillatory": (oscillatory, [0] * 5, [1] * 5),
    "zakharov": (zakharov, [-5] * 3, [10] * 3),
    "three_hump": (three_hump, [-2, -2], [2, 2]),
    "dixon_price": (dixon_price, [-10] * 4, [10] * 4),
    "gaussian_peak": (gaussian_peak, [0] * 4, [1] * 4),
    "phase": (phase, [10, 40 * pi, 0.1, 1], [100, 560 * pi, 1, 11]),
    "roof_truss": (roof_truss, [16e3, 11.5, 8e-4, 0.03, 8e10, 1.6e10], [24e3, 12.5, 12e-4, 0.05, 12e10, 2.4e10]),
    "levy": (levy, [-5, -5], [5, 5]),
    "spill": (spill, [7, 0.02, 0.01, 30.01], [13, 0.12, 3, 30.295]),
    "projectile": (projectile, [5, 0.1, 0], [50, 1.4, 20]),
    "powell": (powell, [-4] * 4, [5] * 4),
    "i_beam": (i_beam, [20, 10, 0.9, 0.9], [80, 50, 5, 5]),
    "alpine": (alpine, [0.5, 0.5], [10, 10]),
    "muller_brown": (muller_brown, [-1.5, -0.5], [1.2, 2]),
    "reactor": (reactor, [320, 0.5, 4000, 6000], [400, 5, 7000, 10000]),
    "exchanger": (exchanger, [500, 400, 1200, 20], [4000, 1000, 3000, 80]),
    "mount": (mount, [5, 10, 0.15], [30, 20, 0.6]),
    "trimer": (trimer, [0.8, 0.8, 0.9], [2, 2, 3]),
    "crank": (crank, [0, 0.03, 0.12, 100], [2 * pi, 0.06, 0.2, 600]),
    "antennas": (antennas, [0, 0.25, -1], [pi / 2, 0.75, 1]),
    "henon_heiles": (henon_heiles, [-1, -1], [1, 1]),
    "bohachevsky": (bohachevsky, [-1, -1], [1, 1]),
    "channel": (channel, [0.3, 1, 0.5, 5e-4, 0.012], [3, 10, 3, 1e-2, 0.04]),
    "gas": (gas, [300, 1.5e-4, 3, 2e-5], [600, 1e-3, 7, 4e-5]),
    "ringing": (ringing, [0, 2, 0.1], [3, 4, 0.7]),
    "laminate": (laminate, [0, 100, 7, 4, 0.25], [pi / 2, 180, 12, 8, 0.35]),
    "landau": (landau, [-1, -1, -2], [1, 1, 1]),
    "bridge": (bridge, [1e3, 0.5, 5, 2e6], [1e4, 4.5, 8, 8e6]),
    "fin": (fin, [10, 20, 0.002, 0.01], [200, 400, 0.01, 0.1]),
    "hohmann": (hohmann, [1, 2], [1.5, 30]),
    "solar_cell": (solar_cell, [0, 1, 280], [0.55, 8, 340]),
    "pipe": (pipe, [0.5, 0.02, 10, 1e-5, 5e-7], [4, 0.3, 100, 1e-3, 2e-6]),
    "fresnel": (fresnel, [0, 1.3], [1.5, 2.5]),
    "film": (film, [50, 400, 1.4], [250, 700, 2.4]),
    "footing": (footing, [0.3, 0, 0.5, 1], [0.7, 50, 3, 4]),
    "torsion": (torsion, [-pi, -pi], [pi, pi]),
    "enzyme": (enzyme, [0.1, 0, 1, 0.5, 0.5], [10, 5, 3, 3, 3]),
    "dipoles": (dipoles, [1, 0, 0, 0], [2, pi, pi, pi]),
}


def evaluate(name: str, unit: np.ndarray) -> np.ndarray:
    """Rows of inputs, value and gradient, at points of the unit cube that are stretched to the formula's ranges."""
    formula, low, high = FORMULAS[name]
    x = low + unit * np.subtract(high, low)
    gradients = [formula((x + 1j * step).T).imag / COMPLEX_STEP for step in COMPLEX_STEP * np.eye(len(low))]
    return np.column_stack([x, formula(x.T), *gradients])


def latin_hypercube(random: np.random.Generator, rows: int, width: int) -> np.ndarray:
    strata = np.column_stack([random.permutation(rows) for _ in range(width)])
    return (strata + random.random((rows, width))) / rows


def main() -> None:
    name, rows, seed, folder = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4])
    random, width = np.random.default_rng(seed), len(FORMULAS[name][1])
    inputs = [f"x{i + 1}" for i in range(width)]
    header = ",".join([*inputs, "y", *(f"d_{each}" for each in inputs)])
    folder.mkdir(parents=True, exist_ok=True)
    for file, unit in ("train.csv", latin_hypercube(random, rows, width)), ("test.csv", random.random((TEST_ROWS, width))):
        np.savetxt(folder / file, evaluate(name, unit), "%.12g", ",", header=header, comments="")


if __name__ == "__main__":
    main()
