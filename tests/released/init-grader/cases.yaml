- message: Hi
  grader: desk_checks:greets
