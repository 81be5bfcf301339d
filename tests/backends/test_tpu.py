import threading

from bugmatrix.backends.tpu import Tpu
from bugmatrix.backends.tpu_compile import TpuCompile


def bus(folder, *devices):
    for slot, (vendor, device) in enumerate(devices):
        (folder / str(slot)).mkdir()
        (folder / str(slot) / "vendor").write_text(f"{vendor}\n")
        (folder / str(slot) / "device").write_text(f"{device}\n")
    return folder


def test_googles_network_card_is_no_tpu(tmp_path):
    assert "no TPU" in Tpu(bus(tmp_path, ("0x1ae0", "0x0042"), ("0x8086", "0x0063"))).absence()


def test_one_process_at_a_time_holds_all_the_chips(tmp_path, make_case, monkeypatch):
    tpu, case, order = Tpu(bus(tmp_path, *[("0x1ae0", "0x0063")] * 4)), make_case(), []
    monkeypatch.setattr("bugmatrix.backends.claims._FOLDER", tmp_path)
    assert [unit.kind for unit in tpu.units()] == ["4 x v5e"]

    def second():
        with Tpu(tmp_path).claim(case):
            order.append("second")

    waiting = threading.Thread(target=second)
    with tpu.claim(case):
        waiting.start()
        waiting.join(0.3)
        order.append("first")
    waiting.join()
    assert order == ["first", "second"]


def test_the_described_topology_has_the_devices_of_the_case(make_case):
    topology = TpuCompile().topology
    assert topology(make_case()) == "v5e:2x2"
    assert topology(make_case(keys="devices = 8")) == "v5e:2x4"
    own = make_case(keys='topology = "v6e:2x2"')
    assert topology(own) == "v6e:2x2"
    assert own.hash != make_case().hash
