import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import type { Client } from "../data/api";
import { announce } from "../data/state";
import { useAction } from "../hooks";
import { Button, Notice, submitted } from "./basics";
import { Progress } from "./waiting";

type Props = { title: string; wide?: boolean; onClose: () => void; children: ComponentChildren };

export function Dialog({ title, wide, onClose, children }: Props) {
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
  /** Gives the warnings, if there are any. */
  action: (client: Client) => Promise<string[] | void>;
  onDone?: () => void;
};

/** Asks before it does something, and stays open if that fails. */
export function FormDialog({ verb, danger, action, onDone, children, ...dialog }: FormProps) {
  const { work, error, perform } = useAction();
  const form = useRef<HTMLFormElement>(null);
  async function submit(client: Client) {
    announce("wait", (await action(client)) ?? []);
    // Who has closed the dialog meanwhile may be doing something else by now.
    if (!form.current) return;
    dialog.onClose();
    onDone?.();
  }
  return (
    <Dialog {...dialog}>
      <form ref={form} class="stack" onSubmit={submitted(() => perform(submit))}>
        {children}
        <div class="stack ending">
          <Notice>{error}</Notice>
          <footer class="actions">
            <Progress work={work} label="Working" />
            {!work && <Button onClick={dialog.onClose}>Cancel</Button>}
            <Button submit kind={danger ? "danger" : "primary"} disabled={!!work}>
              {verb}
            </Button>
          </footer>
        </div>
      </form>
    </Dialog>
  );
}
