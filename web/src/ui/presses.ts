/** Gives a button's handlers for an action that neither a double click nor a held Enter may do twice. */
export function oncePerPress(action: () => unknown) {
  return {
    onClick: (event: MouseEvent) => event.detail < 2 && void action(),
    onKeyDown: (event: KeyboardEvent) => event.repeat && event.key === "Enter" && event.preventDefault(),
  };
}
