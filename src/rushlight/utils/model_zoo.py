"""The older names of `hub`."""

from rushlight import hub

load_url, tqdm = hub.load_state_dict_from_url, hub.tqdm
