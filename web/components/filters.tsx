import type { ComponentChildren, VNode } from 'preact';
import { ID_DIGITS, type IdField } from '../../lib/order/schema';
import { buildUrl } from '../api';
import { getQueryParameters, navigateTo } from '../location';

/** A form that stores its fields in the page's query parameters on submit. */
export function FilterForm({ submitLabel, children }: { submitLabel: string; children: ComponentChildren }): VNode {
  function handleSubmit(event: SubmitEvent): void {
    event.preventDefault();
    const fields = [...new FormData(event.target as HTMLFormElement)].map(([name, value]): [string, string] => [
      name,
      (value as string).trim(),
    ]);
    navigateTo(buildUrl(location.pathname, Object.fromEntries(fields)));
  }
  return (
    <form class="controls" onSubmit={handleSubmit}>
      {children}
      <button>{submitLabel}</button>
    </form>
  );
}

interface FilterFieldProps {
  readonly label: string;
  readonly name: string;
  readonly type?: 'date';
  readonly placeholder?: string;
  readonly pattern?: string;
  readonly title?: string;
}

/** An input that preserves the user's edits across renders, and is reset when its query parameter changes. */
export function FilterField({ label, ...inputProps }: FilterFieldProps): VNode {
  const value = getQueryParameters()[inputProps.name] ?? '';
  const syncValue = (element: HTMLInputElement | null): void => {
    if (!element || element.defaultValue === value) return;
    element.defaultValue = value;
    element.value = value;
  };
  return (
    <label>
      {label}
      <input {...(inputProps as object)} ref={syncValue} />
    </label>
  );
}

export const IdInput = ({ label, field }: { label: string; field: IdField }): VNode => (
  <FilterField
    label={label}
    name={field}
    placeholder="All"
    pattern={`\\s*\\d{${ID_DIGITS[field]}}\\s*`}
    title={`${ID_DIGITS[field]} digits, leading zeros included`}
  />
);
