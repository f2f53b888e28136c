# Usage: Rscript c50.R TABLE.csv tree|rules. Prints the seconds that fitting took, reading aside.
suppressMessages(library(C50))
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1], stringsAsFactors = TRUE, na.strings = "")
for (name in names(table)) {
  # C5.0 refuses signs such as < and : in category names.
  if (is.factor(table[[name]])) levels(table[[name]]) <- paste0("v", seq_along(levels(table[[name]])))
}
x <- table[-ncol(table)]
y <- factor(table[[ncol(table)]])
times <- c()
while (length(times) < 3 && sum(times) < 8) {
  times <- c(times, system.time(C5.0(x, y, rules = arguments[2] == "rules"))[["elapsed"]])
}
cat(min(times), "\n")
