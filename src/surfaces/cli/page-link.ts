import { loadConfig } from '../../config/index.js';
import { isBadInput } from '../../domain/errors.js';
import type { ListedServices } from '../../runtime/embedded/index.js';

/** A link to the web page that signs a browser in, if a token is the actor's. Null if the API is not among the services. */
export async function pageLink(
  configFile: string,
  services: ListedServices,
  actor: string,
  route = '',
): Promise<string | null> {
  const address = services.find(({ name }) => name === 'API')?.address;
  if (address === undefined) return null;
  const [{ settingsOf }, { signInCode, tokenFor }] = await Promise.all([
    import('../api/access.js'),
    import('../api/sign-in.js'),
  ]);
  const linkAt = (base: string): string => `${base}/#/${route}`;
  try {
    const { tokens, publicUrl } = settingsOf(loadConfig(configFile));
    const token = tokenFor(actor, tokens);
    return `${linkAt(publicUrl ?? address)}${token === undefined ? '' : `?code=${signInCode(token)}`}`;
  } catch (error) {
    // This terminal lacks the variables that hold the tokens, so the page will ask for one.
    if (isBadInput(error)) return linkAt(address);
    throw error;
  }
}
