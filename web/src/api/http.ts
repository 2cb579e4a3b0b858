/** A failure as Firn reported it. Lines count from 1 at the statement's first token, and positions from 0. */
export class FirnError extends Error {
  constructor(
    message: string,
    readonly code = "",
    readonly place?: { line: number; position: number },
  ) {
    super(message);
  }
}

/** A request got no reply, so the server may or may not have acted on it. */
export class NoReply extends FirnError {}

export async function send<Reply>(path: string, init?: RequestInit): Promise<{ status: number; body: Reply }> {
  let response: Response;
  try {
    response = await fetch(path, init);
  } catch {
    throw new NoReply("Firn does not answer. Is `firn serve` still running?");
  }
  try {
    return { status: response.status, body: (await response.json()) as Reply };
  } catch {
    throw new NoReply(`The server's reply could not be read (HTTP ${response.status}).`);
  }
}

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}

export interface Setup {
  /** Whether any login is accepted. */
  open: boolean;
  keywords: string[];
  functions: [name: string, summary: string][];
}

export async function fetchSetup(): Promise<Setup> {
  return (await send<Setup>("/console/setup")).body;
}
