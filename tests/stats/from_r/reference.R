# Writes patients.csv and values.json beside this file: `Rscript reference.R`. The tests need only those two.
suppressPackageStartupMessages({
  for (name in c("survival", "prodlim", "riskRegression", "rms", "metafor", "logistf", "mice", "jsonlite")) {
    library(name, character.only = TRUE)
  }
})
set.seed(1)

# Follow-up is in whole months, so that events, deaths and censoring are often tied.
n <- 400
patients <- data.frame(x = round(rnorm(n), 3), marker = round(rnorm(n), 3), sex = rbinom(n, 1, 0.5))
hazard <- with(patients, exp(0.7 * x + 0.4 * marker + 0.5 * sex) / 70)
ends <- cbind(runif(n, 6, 110), rexp(n, hazard), rexp(n, 1 / 120))
patients$months <- ceiling(apply(ends, 1, min))
patients$status <- apply(ends, 1, which.min) - 1
patients$event <- as.integer(patients$status == 1)
patients$risk <- round(plogis(0.9 * patients$x + 0.3 * patients$sex - 0.3), 2)
write.csv(patients, "patients.csv", row.names = FALSE)

horizon <- 48
at_horizon <- function(ended) {
  table <- transform(patients, ended = ended)
  score <- Score(list(table$risk), Hist(months, ended) ~ 1, table, times = horizon, cause = 1, null.model = FALSE)
  curve <- summary(survfit(Surv(months, factor(ended)) ~ 1, table), times = horizon)
  list(
    roc_auc = score$AUC$score$AUC,
    brier = score$Brier$score$Brier,
    observed_expected = curve$pstate[2] / mean(table$risk)
  )
}

cox <- coxph(Surv(months, event) ~ x + marker + sex, patients)
without_marker <- coxph(Surv(months, event) ~ x + sex, patients)
firth <- logistf(event ~ x + marker + sex, patients[1:60, ])
validated <- val.prob(patients$risk, patients$event, pl = FALSE)
spline <- glm(event ~ rcs(qlogis(risk), quantile(qlogis(risk), c(0.05, 0.35, 0.65, 0.95))), binomial, patients)

centres <- list(values = c(2.1, 2.3, 0.6, 1.0, 1.5), variances = c(0.03, 0.04, 0.3, 0.05, 0.1))
pooled <- rma(centres$values, centres$variances, method = "DL", test = "adhoc")
expected <- predict(pooled, pi.type = "Riley")

imputed <- list(estimates = c(0.52, 0.61, 0.47, 0.70, 0.55), errors = c(0.20, 0.22, 0.19, 0.21, 0.20), freedom = 56)
rubin <- pool.scalar(imputed$estimates, imputed$errors^2, n = imputed$freedom + 1, k = 1)

values <- list(
  competing = at_horizon(patients$status),
  censored = at_horizon(patients$event),
  median_follow_up = unname(quantile(prodlim(Hist(months, status > 0) ~ 1, patients, reverse = TRUE), 0.5)$quantile),
  hazard_ratios = unname(exp(cbind(coef(cox), confint(cox)))),
  proportionality = unname(cox.zph(cox)$table[, "chisq"]),
  cox_likelihood_ratio = 2 * (cox$loglik[2] - without_marker$loglik[2]),
  likelihood_ratio = unname(lrtest(lrm(event ~ x + sex, patients), lrm(event ~ x + marker + sex, patients))$stats[1]),
  odds_ratios = unname(exp(cbind(coef(firth), firth$ci.lower, firth$ci.upper))[-1, ]),
  yes_no = list(
    roc_auc = validated[["C (ROC)"]],
    brier = validated[["Brier"]],
    calibration_slope = validated[["Slope"]],
    ici = mean(abs(fitted(spline) - patients$risk))
  ),
  centres = c(centres, list(
    mean = c(expected$pred, expected$ci.lb, expected$ci.ub),
    prediction = c(expected$pi.lb, expected$pi.ub),
    i_squared = pooled$I2 / 100
  )),
  imputed = c(imputed, list(pooled = rubin$qbar + c(0, -1, 1) * qt(0.975, rubin$df) * sqrt(rubin$t)))
)
write_json(values, "values.json", auto_unbox = TRUE, digits = 10, pretty = TRUE)
