import pytest

import scopegen as sg


@pytest.fixture(params=["cpu", "sim:sm_90"])
def device(request):
    with sg.device(request.param) as chosen:
        yield chosen


@pytest.fixture(params=["cpu", "sim:sm_90", "sim:gfx942"])
def any_device(request):
    with sg.device(request.param) as chosen:
        yield chosen
