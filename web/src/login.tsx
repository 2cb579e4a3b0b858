import { useEffect, useRef, useState } from "preact/hooks";

import { FirnError, asError } from "./api/http";
import { PASSWORD_EXPIRED, Session } from "./api/session";
import { Problem } from "./ui/parts";

export function Login({ notice, onDone }: { notice: string; onDone: () => void }) {
  const user = useRef<HTMLInputElement>(null);
  const password = useRef<HTMLInputElement>(null);
  const chosen = useRef<HTMLInputElement>(null);
  const repeated = useRef<HTMLInputElement>(null);
  const [expired, setExpired] = useState(false);
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<Error>();
  useEffect(() => (expired ? chosen : user).current?.focus(), [expired]);
  const submit = (event: Event) => {
    event.preventDefault();
    if (chosen.current?.value !== repeated.current?.value) {
      setError(new Error("The two new passwords differ."));
      return;
    }
    setBusy(true);
    const attempt = Session.logIn(user.current?.value ?? "", password.current?.value ?? "", chosen.current?.value);
    attempt.then(onDone, (thrown) => {
      const mustChange = thrown instanceof FirnError && thrown.code === PASSWORD_EXPIRED;
      setError(mustChange && !expired ? undefined : asError(thrown));
      setExpired(mustChange);
      setBusy(false);
    });
  };
  return (
    <main class="login">
      <form class="card" onSubmit={submit}>
        <h1 class="brand">
          <img src="/console/icon.svg" alt="" />
          Firn
        </h1>
        {notice && <p class="notice">{notice}</p>}
        <label>
          User
          <input ref={user} autocomplete="username" autocapitalize="off" required />
        </label>
        <label>
          Password
          <input ref={password} type="password" autocomplete="current-password" required />
        </label>
        {expired && (
          <>
            <p class="hint">This password must be changed before you sign in.</p>
            <label>
              New password
              <input ref={chosen} type="password" autocomplete="new-password" required />
            </label>
            <label>
              Once more
              <input ref={repeated} type="password" autocomplete="new-password" required />
            </label>
          </>
        )}
        {error && <Problem error={error} />}
        <button class="primary" disabled={busy}>
          Sign in
        </button>
        <p class="hint">
          Use the same user and password as for SQL. If no administrator has a password, set one on the server's
          machine: <code>firn sql -c "ALTER USER firn SET PASSWORD = '…'"</code>
        </p>
      </form>
    </main>
  );
}
