// What was mined, and how.

function aboutView() {
  const { run, options } = about;
  const figures = (entries) =>
    el(
      "dl.figures",
      entries
        .filter(([, number]) => number != null)
        .map(([name, number]) => el("div.card", el("dt", name), el("dd", whole(number)))),
    );
  const read = [
    ["Rows read", run.rows_read],
    ["Rows skipped", about.skipped_rows],
    ["Rows without a basket key", run.null_baskets],
    ["NULL items ignored", run.null_items],
    ["Repeated items merged", run.repeated_items],
    ["Large baskets left out", run.large_baskets],
    ["Groups skipped", run.skipped_groups],
  ].filter(([, number]) => number);
  const typed = ([flag, values]) =>
    [values].flat().map((value) => (value === true ? flag : `${flag} ${value}`));
  return [
    section(
      "What was found",
      about.chosen &&
        aside(
          "These totals are of the whole result. The rest of the page shows only the groups that were asked for.",
        ),
      figures([
        ["Baskets", run.baskets],
        ["Threshold, in baskets", run.min_count],
        grouped ? ["Groups", run.groups] : ["Frequent items", run.items],
        ["Itemsets", run.itemsets],
        ["Rules", run.rules],
        ["Associations", run.associations],
        ["Contrasts", run.contrasts],
      ]),
    ),
    read.length > 0 && section("What was read", figures(read)),
    section(
      "How it was mined",
      el(
        "p.options",
        Object.entries(options)
          .flatMap(typed)
          .map((option) => [code(option), " "]),
      ),
      aside(`Mined by sqlmine at ${about.finished}. Queries and paths are left out of this page.`),
    ),
  ];
}
