"""Stakes and winnings, in whole chips."""

from hands import is_bust, is_natural, total
from rules import MAX_BET, MIN_BET
from table import Refused


def place(player, stake):
    if not MIN_BET <= stake <= MAX_BET:
        raise Refused(f"bets run from {MIN_BET} to {MAX_BET}")
    if stake > player.chips:
        raise Refused(f"{player.name} has only {player.chips}")
    player.chips -= stake
    return stake


def suggested(player, table):
    """A tenth of the player's chips, or a twentieth at a busy table, within the limits."""
    share = player.chips // (20 if len(table.players) > 4 else 10)
    return min(MAX_BET, max(MIN_BET, share))


def payout(stake, cards, dealer):
    """The chips that come back to the player, the stake included."""
    if is_bust(cards):
        return 0
    if is_natural(cards):
        return stake if is_natural(dealer) else stake + stake * 3 // 2
    if is_natural(dealer):
        return 0
    if is_bust(dealer) or total(cards) > total(dealer):
        return stake * 2
    return stake if total(cards) == total(dealer) else 0


def settle_surrender(player, stake):
    """Give up a hand before drawing, for half of the stake back."""
    returned = stake // 2
    player.chips += returned
    return returned


def insurance_payout(side_bet, dealer):
    """The side bet pays two to one when the dealer has a natural."""
    return side_bet * 3 if is_natural(dealer) else 0


def loyalty_points(stakes):
    """One point for every ten chips staked."""
    return sum(stakes) // 10
