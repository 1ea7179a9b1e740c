"""Stands in for a payment service and a database, with files in the folder SHOP_DATA or the current one."""

import os
from pathlib import Path
from urllib.parse import quote


def _file(name: str) -> Path:
    return Path(os.environ.get("SHOP_DATA", ".")) / quote(name, safe="")


def pay_back(order: str, amount: int) -> str:
    with _file("refunds.log").open("a") as log:
        log.write(f"{order} {amount}\n")
    return f"Refunded {amount} for {order}."


def save(run_id: str, state: bytes) -> None:
    part = _file(f"{run_id}.{os.getpid()}.part")
    part.write_bytes(state)
    part.replace(_file(f"{run_id}.state"))


def load(run_id: str) -> bytes:
    return _file(f"{run_id}.state").read_bytes()
