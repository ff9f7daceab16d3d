-- The body of NAME_rules. Reads a run's stored rules, and adds the measures that follow from their
-- counts. N is count / support. decode.py does the same for rows that pass through no database.
SELECT *
    , count::float8 / (antecedent_count - count + consequent_count) AS jaccard  -- if jaccard
    , count / sqrt(antecedent_count::float8 * consequent_count) AS cosine  -- if cosine
    , (count::float8 / antecedent_count + count::float8 / consequent_count) / 2 AS kulczynski  -- if kulczynski
    , (count * round(count / support) - antecedent_count::float8 * consequent_count) / greatest(  -- if zhang
        count * (round(count / support) - antecedent_count),  -- if zhang
        antecedent_count::float8 * (consequent_count - count),  -- if zhang
        1  -- if zhang
    ) AS zhang  -- if zhang
FROM ({rules}) AS rules;
