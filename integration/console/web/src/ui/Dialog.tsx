import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import type { Client } from "../data/api";
import { useAction } from "../hooks";
import { Button, Notice, submitted } from "./basics";

type Props = { title: string; onClose: () => void; children: ComponentChildren };

export function Dialog({ title, wide, onClose, children }: Props & { wide?: boolean }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const [element, opener] = [dialog.current!, document.activeElement];
    element.showModal();
    element.querySelector<HTMLElement>("input, textarea")?.focus();
    return () => {
      element.close();
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  return (
    <dialog ref={dialog} class={wide ? "wide" : ""} aria-labelledby={id} onClose={onClose}>
      <header>
        <h2 id={id}>{title}</h2>
        <Button icon="close" label="Close" kind="quiet" onClick={onClose} />
      </header>
      {children}
    </dialog>
  );
}

type FormProps = Props & {
  verb: string;
  danger?: boolean;
  action: (client: Client, field: (name: string) => string) => Promise<unknown>;
};

/** Asks before it does something, and stays open if that fails. */
export function FormDialog({ verb, danger, action, children, ...dialog }: FormProps) {
  const { busy, error, perform } = useAction();
  return (
    <Dialog {...dialog}>
      <form class="stack" onSubmit={submitted((field) => perform((client) => action(client, field).then(dialog.onClose)))}>
        {children}
        <Notice>{error}</Notice>
        <footer class="actions">
          <Button onClick={dialog.onClose}>{busy ? "Close" : "Cancel"}</Button>
          <Button submit kind={danger ? "danger" : "primary"} disabled={busy}>
            {busy ? "Working…" : verb}
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}
