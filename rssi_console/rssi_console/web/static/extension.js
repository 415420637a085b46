// Controls that another package adds to the main page. Its PageExtension replaces this file.

/** Handlers for the controls, by the name in their `data-do`. */
export const extensionHandlers = {};

/** The content of the card above the packages, given the update and the chosen package. */
export const extensionControls = () => [];
