"""The evaluation of classifiers on a survey, and of a model as an alarm on recorded trips."""
