"""Why a candidate matches: corresponding vertices, the evidence, and a picture."""
