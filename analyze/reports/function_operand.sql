-- The shares of each function that matches.
WITH {whole},
{wanted}
SELECT iif((SELECT count(DISTINCT label) FROM events WHERE samples) > 1, event, NULL) AS event,
  sum(total_period) / one_percent AS total_percent, sum(self_period) / one_percent AS self_percent,
  {function_label} AS function, dsos.name AS dso
FROM symbol_totals AS t
JOIN events ON events.id = event_id JOIN whole ON event = events.label
LEFT JOIN dsos ON dsos.id = t.dso_id LEFT JOIN symbols ON symbols.id = symbol_id
WHERE coalesce(symbol_id, -t.dso_id, 0) IN wanted
GROUP BY whole.id, t.dso_id, symbol_id ORDER BY whole.id, 2 DESC, 3 DESC, function, dso;

-- {all_names}
-- To suggest from, if none matches.
SELECT coalesce(symbol, '[' || trim(dso, '[]') || ']') AS symbol
FROM functions_view ORDER BY total_samples DESC
