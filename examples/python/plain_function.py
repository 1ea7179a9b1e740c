import shop
from gateway_consent import Gateway, NoResult

gateway = Gateway()


@gateway.guard(key=lambda order, amount: order)  # so an order is refunded at most once, however often this runs
def refund(order: str, amount: int) -> str:
    """Pay a customer back."""
    return shop.pay_back(order, amount)


def start(run_id: str, prompt: str) -> str:
    try:
        return refund("A-17", 120)
    except NoResult as reason:
        return str(reason)
