# The R side of bridge.py. It defines no global name, and leaves R's options and random state alone.
local({
  as_column <- function(values, kind, levels, zone) {
    values[is.nan(values)] <- NA
    switch(kind,
      number = values,
      boolean = as.logical(values),
      factor = structure(as.integer(values), levels = levels, class = "factor"),
      date = .Date(values),
      datetime = .POSIXct(values, zone),
      duration = .difftime(values, "secs")
    )
  }

  describe <- function(package) {
    arguments <- eapply(package, function(x) if (is.function(x)) names(formals(x)))
    fitting <- unlist(Filter(function(x) "n_families" %in% x, arguments))
    version <- suppressWarnings(utils::packageDescription("randomPlantedForest", fields = "Version"))
    list(as.character(version), as.character(getRversion()), length(fitting) > 0, "level" %in% fitting)
  }

  # A row for each leaf: its family, its tree's number there, its values and its edges.
  leaf_matrix <- function(families) {
    rows <- lapply(seq_along(families), function(i) {
      trees <- families[[i]]
      lapply(seq_along(trees$values), function(j) {
        leaves <- Map(function(v, edges) c(i, j, v, edges), trees$values[[j]], trees$intervals[[j]])
        do.call(rbind, leaves)
      })
    })
    do.call(rbind, unlist(rows, recursive = FALSE))
  }

  # These versions' predict_components() cannot take a transformed term, and their default
  # purification loses the rows on a leaf's lower edge.
  former_components <- function(package, fit, new_data) {
    package$purify(fit, mode = 1L)
    predictors <- hardhat::forge(new_data, fit$blueprint)$predictors
    if (setequal(names(predictors), names(fit$blueprint$ptypes$predictors))) {
      return(package$predict_components(fit, new_data))
    }
    x <- package$preprocess_predictors_predict(fit, predictors)
    of_order <- function(k) utils::combn(colnames(x), k, simplify = FALSE)
    sets <- unlist(lapply(seq_len(fit$params$max_interaction), of_order), recursive = FALSE)
    one <- function(set) package$.predict_single_component(fit, x, set)
    list(m = do.call(cbind, lapply(sets, one)), intercept = one(NULL)[1, ])
  }

  run <- function(package, formula, data, new_data, seed, arguments, options, components) {
    state <- get0(".Random.seed", globalenv())
    former_options <- base::options(options)
    on.exit({
      base::options(former_options)
      rm(".Random.seed", envir = globalenv())
      if (!is.null(state)) assign(".Random.seed", state, globalenv())
    })
    set.seed(seed, "Mersenne-Twister", "Inversion", "Rejection")
    if (is.list(arguments[["tune"]])) {
      arguments$tune <- do.call(package$tune_control, arguments$tune)
    }
    fit <- do.call(package$rpf, c(list(stats::as.formula(formula, baseenv()), data), arguments))
    is_pruned <- inherits(fit, "rpf_pruned")
    predictions <- as.matrix(stats::predict(fit, new_data))
    parts <- switch(components,
      former = former_components(package, fit, new_data),
      current = package$predict_components(fit, new_data),
      none = NULL
    )
    list(
      levels = as.list((if (is_pruned) fit$fit else fit)$factor_levels),
      leaves = if (!is_pruned) leaf_matrix(fit$forest),
      predictions = predictions,
      intercept = parts$intercept,
      components = if (!is.null(parts)) as.list(as.data.frame(parts$m)),
      remainder = if (!is.null(parts$remainder)) as.matrix(parts$remainder)
    )
  }

  list(
    as_column = as_column,
    describe = describe,
    # The message of one of rlang's errors reaches rpy2 only as that of a plain one.
    run = function(...) {
      tryCatch(
        suppressMessages(suppressWarnings(run(...))),
        error = function(e) stop(conditionMessage(e), call. = FALSE)
      )
    }
  )
})
