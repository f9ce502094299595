import { firefox } from 'playwright-core';
import { findBrowser } from './find-browser.mjs';

const NAMES = ['firefox-esr', 'firefox'];

/** With no name lookups and no proxy, nothing that is left on can reach beyond the page's own address. */
const NO_BACKGROUND_NETWORKING = {
  'network.dns.disabled': true,
  'network.proxy.type': 0,
  'network.trr.mode': 5,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'network.prefetch-next': false,
  'app.normandy.enabled': false,
  'browser.region.network.url': '',
  'browser.topsites.contile.enabled': false,
  'dom.push.connection.enabled': false,
  'extensions.blocklist.enabled': false,
  'extensions.systemAddon.update.enabled': false,
  'services.settings.server': 'data:,#remote-settings-dummy/v1',
  'toolkit.telemetry.server': '',
};

/**
 * Starts a stock Firefox, to be driven over WebDriver BiDi: the one that FIREFOX names, or else one on the PATH.
 * playwright-core is pinned because from 1.65 it sends `emulation.setMediaFeaturesOverride`, which ESR 153 lacks.
 */
export function launchFirefox() {
  const executablePath = findBrowser('FIREFOX', NAMES);
  return firefox.launch({
    channel: 'moz-firefox',
    executablePath,
    firefoxUserPrefs: NO_BACKGROUND_NETWORKING,
    // A release of Firefox obeys `services.settings.server` only with this.
    env: { ...process.env, MOZ_REMOTE_SETTINGS_DEVTOOLS: '1' },
  });
}
