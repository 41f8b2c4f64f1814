-- The winner and all of its ancestors. For a table this starts from the most accurate network; to
-- start from another, write its id in place of `leader`.
WITH RECURSIVE ancestors(experiment_id, id) AS (
    SELECT id, leader FROM experiments WHERE name = 'copy'
    UNION
    SELECT l.experiment_id, l.parent
    FROM ancestors a JOIN lineage l ON l.experiment_id = a.experiment_id AND l.child = a.id
)
SELECT id, operator, connections, mean FROM ancestors JOIN individuals USING (experiment_id, id)
ORDER BY id DESC;

-- The founders that the living descend from.
WITH RECURSIVE ancestors(experiment_id, id) AS (
    SELECT experiment_id, individual FROM population
    WHERE experiment_id = (SELECT id FROM experiments WHERE name = 'copy')
    UNION
    SELECT l.experiment_id, l.parent
    FROM ancestors a JOIN lineage l ON l.experiment_id = a.experiment_id AND l.child = a.id
)
SELECT id, mean FROM ancestors JOIN individuals USING (experiment_id, id)
WHERE operator = 'founder' ORDER BY id;

-- How many descendants each founder has.
WITH RECURSIVE family(experiment_id, founder, id) AS (
    SELECT experiment_id, id, id FROM individuals
    WHERE experiment_id = (SELECT id FROM experiments WHERE name = 'copy') AND operator = 'founder'
    UNION
    SELECT f.experiment_id, f.founder, l.child
    FROM family f JOIN lineage l ON l.experiment_id = f.experiment_id AND l.parent = f.id
)
SELECT founder, count(*) - 1 AS descendants FROM family GROUP BY founder ORDER BY 2 DESC, 1;

-- The parents with the most children.
SELECT parent, count(*) AS children FROM lineage
WHERE experiment_id = (SELECT id FROM experiments WHERE name = 'copy')
GROUP BY parent ORDER BY 2 DESC, 1 LIMIT 10;

-- How often each operator's child beat its better parent.
SELECT operator, count(*) AS children, sum(CASE WHEN gain > 0 THEN 1 ELSE 0 END) AS better
FROM (
    SELECT c.operator, min(p.loss) - c.loss AS gain
    FROM lineage l
    JOIN individuals c ON c.experiment_id = l.experiment_id AND c.id = l.child
    JOIN individuals p ON p.experiment_id = l.experiment_id AND p.id = l.parent
    WHERE l.experiment_id = (SELECT id FROM experiments WHERE name = 'copy')
    GROUP BY c.id, c.operator, c.loss
) births
GROUP BY operator ORDER BY operator;

-- The ten best of the living, with their spread.
SELECT p.rank, individual, p.connections, s.evaluations, s.mean, s.spread
FROM population p JOIN individual_stats s USING (experiment_id, individual)
WHERE experiment_id = (SELECT id FROM experiments WHERE name = 'copy') AND p.rank <= 10
ORDER BY p.island, p.rank;

-- Every evaluation of the winner.
SELECT t.trial, v.replicate, v.tsse
FROM experiments e
JOIN trials t ON t.experiment_id = e.id AND t.individual = e.leader
JOIN evaluations v ON v.experiment_id = t.experiment_id AND v.trial = t.trial
WHERE e.name = 'copy' ORDER BY 1, 2;

-- The population as it was after trial 100.
SELECT island, individual FROM membership
WHERE experiment_id = (SELECT id FROM experiments WHERE name = 'copy')
  AND entered_trial <= 100 AND (left_trial IS NULL OR left_trial > 100)
ORDER BY 1, 2;

-- The trials that set a new lowest value.
SELECT trial, individual, tsse FROM (
    SELECT trial, individual, tsse, min(tsse) OVER (ORDER BY trial) AS best
    FROM trials WHERE experiment_id = (SELECT id FROM experiments WHERE name = 'copy')
) so_far
WHERE tsse = best ORDER BY trial;

-- The longest lives, in trials.
SELECT individual, coalesce(left_trial, e.trials) - entered_trial AS lived
FROM membership JOIN experiments e ON e.id = experiment_id
WHERE e.name = 'copy' ORDER BY 2 DESC, 1 LIMIT 10;

-- The children of migrants, born after the move.
SELECT m.individual, m.source, m.destination, count(*) AS children
FROM migrations m
JOIN lineage l ON l.experiment_id = m.experiment_id AND l.parent = m.individual
JOIN individuals c ON c.experiment_id = l.experiment_id AND c.id = l.child
JOIN trials t ON t.experiment_id = c.experiment_id AND t.trial = c.born_trial
WHERE m.experiment_id = (SELECT id FROM experiments WHERE name = 'copy')
  AND t.island = m.destination AND t.trial > m.trial
GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3;

-- Each Lamarckian write-back, and the stages that led to it.
SELECT l.parent, w.id AS write_back, g.step, g.module, g.sizes, g.tsse
FROM individuals w
JOIN lineage l ON l.experiment_id = w.experiment_id AND l.child = w.id
JOIN growth g ON g.experiment_id = w.experiment_id AND g.trial = w.born_trial
WHERE w.experiment_id = (SELECT id FROM experiments WHERE name = 'copy')
  AND w.operator = 'write-back'
ORDER BY w.id, g.step;

-- Diversity over time: how many different genotypes were alive after every 50th trial.
SELECT t.trial, count(*) AS members, count(DISTINCT i.genotype) AS genotypes
FROM trials t
JOIN membership m ON m.experiment_id = t.experiment_id AND m.entered_trial <= t.trial
                 AND (m.left_trial IS NULL OR m.left_trial > t.trial)
JOIN individuals i ON i.experiment_id = m.experiment_id AND i.id = m.individual
WHERE t.experiment_id = (SELECT id FROM experiments WHERE name = 'copy') AND t.trial % 50 = 49
GROUP BY t.trial ORDER BY t.trial;

-- The latest common ancestor of the two best members of the first island.
WITH RECURSIVE ancestors(experiment_id, member, id) AS (
    SELECT experiment_id, individual, individual FROM population
    WHERE experiment_id = (SELECT id FROM experiments WHERE name = 'copy')
      AND island = 0 AND rank <= 2
    UNION
    SELECT a.experiment_id, a.member, l.parent
    FROM ancestors a JOIN lineage l ON l.experiment_id = a.experiment_id AND l.child = a.id
)
SELECT id, operator, born_trial FROM ancestors JOIN individuals USING (experiment_id, id)
GROUP BY id, operator, born_trial HAVING count(*) = 2 ORDER BY id DESC LIMIT 1;

-- Each operator's success: its breedings, how many gave a twin, and how many children were let in.
SELECT operator, count(*) AS breedings, sum(twin) AS twins, sum(entered) AS entered
FROM (
    SELECT experiment_id, operator, 1 AS twin, 0 AS entered FROM twins
    UNION ALL
    SELECT experiment_id, operator, 0, CASE WHEN (experiment_id, id) IN (
        SELECT experiment_id, individual FROM membership
    ) THEN 1 ELSE 0 END FROM individuals
) breedings
WHERE experiment_id = (SELECT id FROM experiments WHERE name = 'copy')
GROUP BY operator ORDER BY operator;

-- For a function: each evaluation with the other numbers that it returned.
SELECT trial, genotype, fitness, name, value
FROM outcomes LEFT JOIN metrics USING (experiment_id, trial, replicate)
WHERE experiment_id = (SELECT id FROM experiments WHERE name = 'copy')
ORDER BY trial, replicate, name LIMIT 100;

-- For a function: why its evaluations failed.
SELECT kind, message, count(*) AS times, min(trial) AS first_trial FROM failures
WHERE experiment_id = (SELECT id FROM experiments WHERE name = 'copy')
GROUP BY kind, message ORDER BY 3 DESC, 1, 2;

-- On SQLite: each experiment's result beside two of its settings.
SELECT name, result, json_extract(settings, '$.seed') AS seed,
       json_extract(settings, '$.search.mutation') AS mutation
FROM experiments ORDER BY id;

-- On Postgres: each experiment's result beside two of its settings.
SELECT name, result, (settings::json ->> 'seed')::bigint AS seed,
       (settings::json -> 'search' ->> 'mutation')::float AS mutation
FROM experiments ORDER BY id;
