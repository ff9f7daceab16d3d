-- Reads:  the baskets.
-- Gives:  them as the conditional databases of the roots.
-- Keeps:  the prefix of a group's baskets is the group's number, so all groups share the rounds.
SELECT group_id AS prefix, basket, rare, common, {weights}
FROM {baskets} AS baskets
WHERE weight > 0
