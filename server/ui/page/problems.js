// Words the server's refusals, from their codes.

import { dollars, monthOf, sentence, size } from "./format.js";
import { language } from "./language.js";
import { problems, words } from "./words/problems.js";

/** The codes whose sentences have figures. Any other code is looked up in problems. */
const withFigures = {
  missing_right: (p) => words.missingRight(p.right),
  monthly_cap: (p) => words.monthlyCap(monthOf(p.month), dollars(p.monthly_cap_usd)),
  cap_used: (p) => (p.cap_usd ? words.capUsed(dollars(p.spent_usd ?? 0), dollars(p.cap_usd)) : words.capTooSmall),
  cap_too_high: (p) => words.capTooHigh(dollars(p.highest_cap_usd)),
  cap_too_low: (p) => words.capTooLow(dollars(p.cap_usd)),
  too_large: (p) => (p.limit_bytes ? words.overLimit(size(p.limit_bytes)) : words.tooLarge),
  too_many_files: (p) => words.tooManyFiles(p.limit),
  server_failed: (p) => words.serverFailed(p.request_id),
};

export function describeProblem(status, problem) {
  const { code } = problem;
  if (Object.hasOwn(withFigures, code)) return withFigures[code](problem);
  if (code in problems) return problems[code];
  if (!problem.detail) return words.status(status);
  // Only the server's English says what was wrong, and that is better than no cause.
  return language === "en" ? sentence(problem.detail) : words.refused(problem.detail);
}
