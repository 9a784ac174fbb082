from .errors import InputError as InputError
from .graph import Graph as Graph
from .transport.fngw import fngw as fngw
from .transport.fngw import pairwise_fngw as pairwise_fngw
from .transport.matching import Matching as Matching
from .transport.srgw import pairwise_srgw as pairwise_srgw
from .transport.srgw import srgw as srgw
from .transport.barycenter import barycenter as barycenter
