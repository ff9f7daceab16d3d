-- Reads a diff. Gives the rows that moved by at least a share of their old value, with `_evidence`:
-- how far the move exceeds chance. Working columns begin with _, unlike those of the groups.
-- Each move is that of a share: `_p0` of `_n0` baskets before, and `_p1` of `_n1` now.
WITH sized AS (
    SELECT *,
           max(old_count / nullif(old_support, 0)) OVER by_group AS _old_baskets,
           max(new_count / nullif(new_support, 0)) OVER by_group AS _new_baskets,
           coalesce({old_min_count}, min(old_count) OVER by_group, min(new_count) OVER by_group)
               AS _threshold
    FROM ({changes}) AS changes
    WINDOW by_group AS ({by_group})
),
-- What is new was not counted before, so it is taken to have only just missed a threshold.
bounded AS (
    SELECT *,
           coalesce(old_confidence, greatest({min_confidence}, {min_lift} * new_confidence / new_lift)) AS _c0,  -- if rules
           coalesce(
               old_support,
               least((_threshold - 1) / coalesce(_old_baskets, _new_baskets), new_support)
           ) AS _s0,
           CASE WHEN new_count = 0 THEN 0 ELSE new_support END AS _s1
    FROM sized
),
-- A rule can come or go by its support too. Gone takes the larger move, and new the smaller.
chosen AS (
    SELECT *,
           NULL::float8 AS _c0, NULL::float8 AS _c1, false AS _by_confidence  -- if not rules
           new_confidence AS _c1, CASE change  -- if rules
               WHEN 'gone' THEN abs(new_confidence - _c0) * _s0 > abs(_s1 - _s0) * _c0  -- if rules
               WHEN 'new' THEN (new_confidence - _c0) * _s0 < (_s1 - _s0) * _c0  -- if rules
               ELSE true  -- if rules
           END AS _by_confidence  -- if rules
    FROM bounded
),
shares AS (
    SELECT *,
           CASE WHEN _by_confidence THEN _c0 ELSE _s0 END AS _p0,
           CASE WHEN _by_confidence THEN _c1 ELSE _s1 END AS _p1,
           CASE WHEN _by_confidence THEN coalesce(old_count / _c0, new_count / nullif(_c1, 0))
                ELSE coalesce(_old_baskets, _new_baskets) END AS _n0,
           CASE WHEN _by_confidence THEN coalesce(new_count / nullif(_c1, 0), old_count / _c0)
                ELSE coalesce(_new_baskets, _old_baskets) END AS _n1
    FROM chosen
),
-- The move in baskets, and its variance if the two runs had no basket in common.
moves AS (
    SELECT *,
           2 * _n0 * _n1 / (_n0 + _n1) * abs(_p1 - _p0) AS _move,
           greatest(
               4 * _n0 * _n1 * (_p0 * _n0 + _p1 * _n1) * (_n0 + _n1 - _p0 * _n0 - _p1 * _n1)
                   / power(_n0 + _n1, 3),
               1e-9
           ) AS _variance
    FROM shares
),
-- Runs that share baskets vary less. The average move, over all the older run's rows, tells how
-- much less: that of a normal variable is sqrt(2 / pi) deviations.
scaled AS (
    SELECT *, _variance * least(1, greatest(0.001, pi() / 2 * power(
               sum(CASE WHEN change <> 'new' THEN _move / sqrt(_variance) END) OVER () / {old_rows}, 2
           ))) AS _v
    FROM moves
),
-- Bennett's bound, as for associations. Where a row can be new without having moved, it ranks no
-- higher than what chance reaches among so many rows.
weighed AS (
    SELECT *, coalesce((_v + _move) * ln(1 + _move / _v) - _move, 0) AS _bound FROM scaled
)
SELECT *,
       _bound AS _evidence  -- if listed_all
       CASE change WHEN 'new' THEN least(_bound, ln({old_rows})) ELSE _bound END AS _evidence  -- if not listed_all
FROM weighed
WHERE coalesce(abs(_p1 - _p0) * (1 + 1e-9) >= {min_change} * _p0, true);
