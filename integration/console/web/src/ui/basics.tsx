import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";

type Children = { children?: ComponentChildren };

const icons = {
  patterns: "M3 12h4l3-8 4 16 3-8h4",
  workbench: "M8 7l-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14",
  streams: "M3 6h12M18 6h3M3 12h4M10 12h11M3 18h9M15 18h6",
  tables: "M4 5h16v14H4zM4 10h16M4 14.5h16M10 10v9",
  kafka: "M4 8h15M15 4l4 4-4 4M20 16H5M9 12l-4 4 4 4",
  play: "M7 5l12 7-12 7z",
  pause: "M9 5v14M15 5v14",
  stop: "M6 6h12v12H6z",
  rebuild: "M20 12a8 8 0 1 1-2.5-5.8L20 8.5M20 3.5v5h-5",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  plus: "M12 5v14M5 12h14",
  edit: "M4 20l1-4L16 5l3 3L8 19z",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  send: "M21 3L10 14M21 3l-7 18-4-7-7-4z",
  close: "M6 6l12 12M18 6L6 18",
  logout: "M10 4H5v16h5M10 12h11M17 8l4 4-4 4",
};
export type IconName = keyof typeof icons;

export const Icon = ({ name }: { name: IconName }) => (
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
    <path d={icons[name]} />
  </svg>
);

type ButtonProps = Children & {
  icon?: IconName;
  /** Names a button that has only an icon. */
  label?: string;
  kind?: "primary" | "danger" | "quiet";
  submit?: boolean;
  disabled?: boolean;
  /** Takes a double click for two. Other buttons ignore its second half, which may even have been meant for one that has gone. */
  repeats?: boolean;
  onClick?: () => void;
};

/** A disabled button keeps the keyboard's focus, which the attribute of that name would drop. */
export const Button = ({ icon, label, kind, submit, disabled, repeats, onClick, children }: ButtonProps) => (
  <button
    type={submit ? "submit" : "button"}
    class={`button ${kind ?? ""}`}
    aria-label={label}
    title={label}
    aria-disabled={disabled}
    onClick={(event) => (disabled || (event.detail > 1 && !repeats) ? event.preventDefault() : onClick?.())}
  >
    {icon && <Icon name={icon} />}
    {children}
  </button>
);

const tones: Record<string, string> = {
  good: "running|matched|in match|true|bound|stored|gained",
  wait: "building|starting|retrying|still open|waiting|open|not committed|unknown|cancelled",
  plain: "paused|done|not run|suppressed",
};

export const Badge = ({ children }: { children: string }) => (
  <span class={`badge ${Object.keys(tones).find((tone) => tones[tone]!.split("|").includes(children)) ?? "bad"}`}>
    {children}
  </span>
);

export const Notice = ({ tone = "bad", children }: Children & { tone?: "bad" | "wait" | "good" }) =>
  children ? (
    <p class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </p>
  ) : null;

export const Warnings = ({ messages }: { messages: string[] }) => (
  <>
    {[...new Set(messages)].slice(0, 10).map((message) => (
      <Notice tone="wait">{message}</Notice>
    ))}
  </>
);

export const Heading = ({ title, about, children }: Children & { title: ComponentChildren; about?: ComponentChildren }) => (
  <header class="heading">
    <div>
      <h1>{title}</h1>
      {about && <p class="muted about">{about}</p>}
    </div>
    <div class="actions">{children}</div>
  </header>
);

export const Card = ({ title, tools, children }: Children & { title?: ComponentChildren; tools?: ComponentChildren }) => (
  <section class="card">
    {title && (
      <header>
        <h2>{title}</h2>
        <div class="actions">{tools}</div>
      </header>
    )}
    {children}
  </section>
);

export const Empty = ({ title, about, children }: Children & { title: string; about?: string }) => (
  <div class="empty">
    <h3>{title}</h3>
    {about && <p class="muted">{about}</p>}
    {children && <div class="actions">{children}</div>}
  </div>
);

export const Figures = ({ figures, children }: Children & { figures: Record<string, string> }) => (
  <section class="figures">
    <dl>
      {Object.entries(figures).map(([label, value]) => (
        <div>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
    {children}
  </section>
);

/** Handles a form in the page, and gives its fields by name. */
export const submitted = (handle: (field: (name: string) => string) => void) => (event: Event) => {
  event.preventDefault();
  const data = new FormData(event.currentTarget as HTMLFormElement);
  handle((name) => String(data.get(name) ?? ""));
};

type TabsProps<Tab> = Children & { tabs: Tab[]; current: Tab; onChange: (tab: Tab) => void; tools?: ComponentChildren };

export function Tabs<Tab extends string>({ tabs, current, onChange, tools, children }: TabsProps<Tab>) {
  const id = useId();
  function move(event: KeyboardEvent) {
    const step = { ArrowLeft: tabs.length - 1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const next = (tabs.indexOf(current) + step) % tabs.length;
    onChange(tabs[next]!);
    document.getElementById(id + next)?.focus();
  }
  return (
    <section class="card">
      <header class="tabs">
        <div role="tablist" onKeyDown={move}>
          {tabs.map((tab, i) => (
            <button
              type="button"
              role="tab"
              id={id + i}
              aria-selected={tab === current}
              tabIndex={tab === current ? 0 : -1}
              onClick={() => onChange(tab)}
            >
              {tab}
            </button>
          ))}
        </div>
        <div class="actions">{tools}</div>
      </header>
      <div role="tabpanel" aria-labelledby={id + tabs.indexOf(current)}>
        {children}
      </div>
    </section>
  );
}
