"""How much each kind of event says about a person's taste.

A strength runs up to 1, for a purchase. 0 says nothing. A negative one takes back the user's events
on that item that are no stronger, as a return does a purchase. The usual values only put the kinds
in a sensible order: they are not fitted to any data.
"""

import re

_KINDS = {
    1.0: "purchase purchased purchases buy bought order orders ordered order_completed transaction "
    "sale payment checkout_completed like liked thumbs_up "
    # The states of an order that stands.
    "paid partially_paid partially_refunded authorized pending on_hold processing complete "
    "completed fulfilled shipped unshipped delivered awaiting_fulfillment awaiting_shipment",
    0.6: "checkout begin_checkout checkout_started initiate_checkout add_payment_info "
    "add_shipping_info favourite favorite fav follow",
    0.5: "play played watch watched listen stream read download share comment",
    0.4: "cart carts add_to_cart add_cart added_to_cart product_added add_to_basket basket "
    "bag item_added wishlist save saved bookmark",
    0.1: "view views viewed view_item item_view view_product product_view product_viewed "
    "viewed_product view_content page_view pv detail detail_view visit click clicks clicked "
    "select_item product_clicked",
    0.0: "impression view_item_list view_promotion view_cart search scroll skip session_start "
    "list failed declined incomplete voided expired abandoned",
    -0.4: "remove removed remove_from_cart removed_from_cart",
    -1.0: "return returns returned refund refunded order_refunded cancel canceled cancelled "
    "cancellation chargeback dislike disliked thumbs_down unlike",
}


def event_key(name: str) -> str:
    """`addToCart` and `Add to cart` are one kind of event. A code of -1 is not 1."""
    return "-" * name.startswith("-") + re.sub(r"[\W_]", "", name.lower().removeprefix("wc-"))


USUAL = {event_key(kind): strength for strength, kinds in _KINDS.items() for kind in kinds.split()}
