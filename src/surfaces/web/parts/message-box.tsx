import { type ReactNode, useEffect, useState } from 'react';
import { useMay } from '../server/caller.js';
import { post } from '../server/http.js';
import { useAction } from '../server/queries.js';
import { Form } from './form.js';
import { showReport } from './show-report.js';
import { Failure } from './states.js';

interface Props {
  /** The path of the run or plan. */
  subject: string;
  /** The plan's step that a typed message corrects. */
  step?: string;
  notice: string | null;
  placeholder: string;
  offersPause: boolean;
  children?: ReactNode;
}

const confirmForMs = 8000;

export function MessageBox({ subject, step, notice, placeholder, offersPause, children }: Props): ReactNode {
  const [text, setText] = useState('');
  const action = useAction();
  const { isSuccess, reset } = action;
  useEffect(() => {
    const timer = isSuccess ? setTimeout(reset, confirmForMs) : undefined;
    return () => clearTimeout(timer);
  }, [isSuccess, reset]);
  if (!useMay('propose')) return null;
  const say = async (said: string, step?: string): Promise<void> => {
    await post(`${subject}/messages`, { text: said, step });
    setText((now) => (now === said ? '' : now));
    showReport();
  };
  const canSend = text.trim() !== '' && !action.isPending;
  return (
    <Form className="message-box" onSubmit={() => canSend && action.mutate(() => say(text, step))}>
      <Failure error={action.error} />
      {children}
      <div className="row">
        <input
          aria-label="Message"
          aria-describedby="message-notice"
          placeholder={placeholder}
          autoComplete="off"
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
        <button type="submit" disabled={!canSend}>
          Send
        </button>
        {offersPause && (
          <button type="button" className="primary" onClick={() => action.mutate(() => say('pause'))}>
            Pause
          </button>
        )}
      </div>
      <p id="message-notice" className="muted">
        <strong role="status">{isSuccess && 'Your message is stored. '}</strong>
        {notice}
      </p>
    </Form>
  );
}
