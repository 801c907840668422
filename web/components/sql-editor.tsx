import { PostgreSQL, sql } from '@codemirror/lang-sql';
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { autocompletion } from '@codemirror/autocomplete';
import { EditorView, keymap } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { minimalSetup } from 'codemirror';
import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';

const HIGHLIGHT_STYLE = HighlightStyle.define([
  { tag: [tags.keyword, tags.typeName], color: 'var(--accent)' },
  { tag: [tags.string, tags.number], color: 'var(--success)' },
  { tag: tags.comment, color: 'var(--pico-muted-color)' },
]);

interface SqlEditorProps {
  /** Replaces the editor's text whenever the object's identity changes. It must not be updated from `onChange`. */
  readonly initialContent: { readonly text: string };
  /** Column names by view name, for autocompletion. */
  readonly schema: Record<string, string[]>;
  readonly onChange: (text: string) => void;
  readonly onRun: () => void;
}

/** A CodeMirror editor. Tab moves the focus instead of indenting, so that keyboard navigation works. */
export function SqlEditor(props: SqlEditorProps): VNode {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const latestProps = useRef(props);
  latestProps.current = props;
  const replaceText = (): void => {
    const editor = view.current;
    if (editor && editor.state.doc.toString() !== props.initialContent.text) {
      editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: props.initialContent.text } });
    }
  };
  useEffect(() => {
    const runQuery = (): boolean => {
      latestProps.current.onRun();
      return true;
    };
    view.current = new EditorView({
      parent: parent.current as HTMLElement,
      doc: props.initialContent.text,
      extensions: [
        keymap.of([{ key: 'Mod-Enter', run: runQuery }]),
        minimalSetup,
        autocompletion(),
        sql({ dialect: PostgreSQL, schema: props.schema, defaultTable: 'orders', upperCaseKeywords: true }),
        syntaxHighlighting(HIGHLIGHT_STYLE),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ 'aria-label': 'SQL' }),
        EditorView.updateListener.of(({ docChanged, state }) => {
          if (docChanged) latestProps.current.onChange(state.doc.toString());
        }),
      ],
    });
    return () => view.current?.destroy();
  }, []);
  useEffect(replaceText, [props.initialContent]);
  return <div ref={parent} />;
}
