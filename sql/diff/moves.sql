-- Reads a diff. Adds each row's `_move` in baskets, the `_variance` that it would have if the two
-- runs had no basket in common, and whether it is large enough to be `_shown`.
-- Each move is that of a share: `_p0` of `_n0` baskets before, and `_p1` of `_n1` now.
-- Working columns begin with _, unlike those of the groups.
WITH sized AS (
    SELECT *,
           nullif({old_baskets}, 0)::float8 AS _old_baskets,  -- if not groups
           nullif({new_baskets}, 0)::float8 AS _new_baskets,  -- if not groups
           coalesce({old_min_count}, 1) AS _threshold  -- if not groups
           max(old_count / nullif(old_support, 0)) OVER by_group AS _old_baskets,  -- if groups
           max(new_count / nullif(new_support, 0)) OVER by_group AS _new_baskets,  -- if groups
           coalesce({old_min_count}, min(old_count) OVER by_group, min(new_count) OVER by_group) AS _threshold  -- if groups
    FROM ({changes}) AS changes
    WINDOW by_group AS (PARTITION BY {groups})  -- if groups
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
    FROM sized {fence}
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
    FROM bounded {fence}
),
shares AS (
    SELECT *,
           CASE WHEN _by_confidence THEN _c0 ELSE _s0 END AS _p0,
           CASE WHEN _by_confidence THEN _c1 ELSE _s1 END AS _p1,
           CASE WHEN _by_confidence THEN coalesce(old_count / _c0, new_count / nullif(_c1, 0))
                ELSE coalesce(_old_baskets, _new_baskets) END AS _n0,
           CASE WHEN _by_confidence THEN coalesce(new_count / nullif(_c1, 0), old_count / _c0)
                ELSE coalesce(_new_baskets, _old_baskets) END AS _n1
    FROM chosen {fence}
)
SELECT *,
       2 * _n0 * _n1 / (_n0 + _n1) * abs(_p1 - _p0) AS _move,
       greatest(
           4 * _n0 * _n1 * (_p0 * _n0 + _p1 * _n1) * (_n0 + _n1 - _p0 * _n0 - _p1 * _n1)
               / power(_n0 + _n1, 3),
           1e-9
       ) AS _variance,
       coalesce(abs(_p1 - _p0) * (1 + 1e-9) >= {min_change} * _p0, true) AS _shown
FROM shares {fence};
