// Checks the rules of `findings --fail-on`.
#include "analysis/findings/finding_gate.h"

static bool word_covers(const char *word, const struct fp_finding_kind *kind, enum fp_level level)
{
	if (strcmp(word, "any") == 0)
		return level > FP_LEVEL_NOTE;
	if (strcmp(word, "errors") == 0)
		return level > FP_LEVEL_NOTE && !kind->leak;
	if (strcmp(word, "leaks") == 0)
		return level > FP_LEVEL_NOTE && kind->leak;
	return strcasecmp(word, kind->name) == 0;
}

static struct fp_error *check_word(const char *word, struct findings *findings, unsigned *leak_levels,
								   string_list *failures)
{
	const struct finding *worst = NULL;
	size_t count = 0;
	bool is_known = false;
	FP_EACH (kind, &findings->kinds)
		if (kind->name && word_covers(word, kind, kind->level)) {
			is_known = true;
			*leak_levels |= (unsigned)(kind->leak != FP_NO_LEAK) << kind->level;
		}
	FP_EACH (finding, &findings->all)
		if (word_covers(word, finding->declaration, finding->level) && !count++)
			worst = finding;
	if (!is_known && !worst)
		return fp_error_new(
			"--fail-on %s: expected any, errors, leaks, or a kind such as InvalidWrite or Leak_DefinitelyLost", word);
	if (worst)
		FP_PUSH(failures, fp_intern_format(&findings->strings, "--fail-on %s: %zu finding%s, the worst being %s in %s",
										   word, count, count == 1 ? "" : "s", worst->kind,
										   worst->site.function ? worst->site.function : "unnamed code"));
	return NULL;
}

// `leak_levels` has a bit for each level of the kinds of leak that the rules cover.
static bool hides_findings(const struct caveat *caveat, unsigned leak_levels)
{
	return caveat->severity == FP_INCOMPLETE || (leak_levels && strcmp(caveat->kind, FP_LOSS_LEAKS_UNLISTED) == 0) ||
		   (leak_levels & 1U << FP_LEVEL_WARNING && strcmp(caveat->kind, FP_LOSS_POSSIBLE_LEAKS_UNLISTED) == 0);
}

struct fp_error *finding_gate_check(const string_list *rules, struct findings *findings, const struct trust *trust,
									string_list *failures)
{
	unsigned leak_levels = 0;
	FP_EACH (rule, rules) {
		struct fp_cursor words = fp_cursor_over(fp_bytes_of(*rule), false);
		do {
			FP_AUTO_FREE char *word = fp_bytes_dup(fp_bytes_trim(fp_read_until(&words, ',')));
			FP_TRY(check_word(word, findings, &leak_levels, failures));
		} while (words.left);
	}
	FP_EACH (caveat, &trust->caveats)
		if (rules->count && hides_findings(caveat, leak_levels))
			FP_PUSH(failures, fp_intern_format(&findings->strings,
											   "--fail-on: the run is incomplete (%s), so it cannot pass: %.0llu%s%s",
											   caveat->kind, (unsigned long long)caveat->count,
											   caveat->count ? " " : "", caveat->what));
	return NULL;
}
